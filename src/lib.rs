//! Shutdown hooks, signals and daemon threads.
