//! The JNI library of shuffle-seal.
