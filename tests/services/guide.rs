//! The programs in the guide to Tokio, which need axum and tracing to compile.

#[cfg(doctest)]
#[doc = include_str!("../../docs/tokio.md")]
struct Guide;
