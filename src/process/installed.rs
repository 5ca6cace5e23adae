//! The one runtime of the real process.

use std::sync::LazyLock;

use super::installer::Installer;
use crate::seam::Native;

pub(super) static INSTALLER: LazyLock<Installer<Native>> = LazyLock::new(Installer::default);
