//! The native methods of the checksum table.

use crate::edge::{Native, natives};

pub(crate) const NATIVES: &[Native] = natives![];
