//! The native methods of the retry table.

use crate::edge::{Native, natives};

pub(crate) const NATIVES: &[Native] = natives![];
