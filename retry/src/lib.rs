//! Safe stage retry for remote shuffle services.
