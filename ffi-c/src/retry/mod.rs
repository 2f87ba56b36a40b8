//! Stage retry for remote shuffle services.
