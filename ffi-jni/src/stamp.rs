//! The native methods of the stamp table.

use crate::edge::{Native, natives};

pub(crate) const NATIVES: &[Native] = natives![];
