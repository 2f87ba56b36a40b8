//! Stamps on map statuses.
