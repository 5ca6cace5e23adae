//! Explore the interleavings of shutdown code built on curfew, under loom, shuttle or an exhaustive search.
