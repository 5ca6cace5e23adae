//! The ways to make an `Arc` of something else.

use std::any::Any;
use std::borrow::Cow;
use std::ffi::{CStr, CString, OsStr, OsString};
use std::path::{Path, PathBuf};
use std::pin::Pin;
use std::sync;

use super::Arc;

impl<T: Default> Default for Arc<T> {
    #[track_caller]
    fn default() -> Self {
        Self::new(T::default())
    }
}

impl<T: Default> Default for Pin<Arc<T>> {
    #[track_caller]
    fn default() -> Self {
        Arc::pin(T::default())
    }
}

/// std's own empty values may all share one count, which a model would take for several.
macro_rules! empty_defaults {
    ($([$($generics:tt)*] $value:ty = $empty:expr,)*) => {$(
        impl<$($generics)*> Default for Arc<$value> {
            #[track_caller]
            fn default() -> Self {
                Self::from($empty)
            }
        }
    )*};
}

empty_defaults! {
    [T] [T] = Vec::new(),
    [] str = "",
    [] CStr = c"",
}

macro_rules! conversions {
    ($([$($generics:tt)*] $from:ty => $to:ty,)*) => {$(
        impl<$($generics)*> From<$from> for Arc<$to> {
            #[track_caller]
            fn from(value: $from) -> Self {
                Self::counting(sync::Arc::from(value))
            }
        }
    )*};
}

conversions! {
    [T] T => T,
    [T: ?Sized] Box<T> => T,
    [T] Vec<T> => [T],
    [T: Clone] &[T] => [T],
    [T, const N: usize] [T; N] => [T],
    [] &str => str,
    [] String => str,
    [T: Clone] &mut [T] => [T],
    [] &mut str => str,
    [] &CStr => CStr,
    [] &mut CStr => CStr,
    [] CString => CStr,
    [] &OsStr => OsStr,
    [] &mut OsStr => OsStr,
    [] OsString => OsStr,
    [] &Path => Path,
    [] &mut Path => Path,
    [] PathBuf => Path,
}

impl<T> FromIterator<T> for Arc<[T]> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Self::counting(items.into_iter().collect())
    }
}

impl<'a, B: ToOwned + ?Sized> From<Cow<'a, B>> for Arc<B>
where
    Self: From<&'a B> + From<B::Owned>,
{
    #[track_caller]
    fn from(value: Cow<'a, B>) -> Self {
        match value {
            Cow::Borrowed(borrowed) => Self::from(borrowed),
            Cow::Owned(owned) => Self::from(owned),
        }
    }
}

impl From<Arc<str>> for Arc<[u8]> {
    fn from(text: Arc<str>) -> Self {
        text.count.with(text.value.into())
    }
}

impl<T, const N: usize> TryFrom<Arc<[T]>> for Arc<[T; N]> {
    type Error = Arc<[T]>;

    fn try_from(slice: Arc<[T]>) -> Result<Self, Arc<[T]>> {
        slice.try_cast(TryFrom::try_from)
    }
}

impl Arc<dyn Any + Send + Sync> {
    /// The same pointer with the value's own type, if that is `T`.
    pub fn downcast<T: Any + Send + Sync>(self) -> Result<Arc<T>, Self> {
        self.try_cast(sync::Arc::downcast)
    }
}

impl<T: ?Sized> Arc<T> {
    fn try_cast<U>(
        self,
        cast: impl FnOnce(sync::Arc<T>) -> Result<sync::Arc<U>, sync::Arc<T>>,
    ) -> Result<Arc<U>, Self> {
        match cast(self.value) {
            Ok(value) => Ok(self.count.with(value)),
            Err(value) => Err(self.count.with(value)),
        }
    }
}
