//! The failure report that every curfew checker prints.
