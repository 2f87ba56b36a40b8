//! The comparison that the kernel's fuzz targets share.

use std::ops::ControlFlow;

use shuffle_seal::{Algorithm, Backend, Error, Source, Stepwise, reference};

/// Holds every back end of this CPU, and the stepwise entry, to the reference: the same value or the same error.
pub fn agreed_checksum(source: Source, algorithm: Algorithm) -> Result<Option<u32>, Error> {
    let expected = reference::compute(source, algorithm);
    for backend in Backend::variants() {
        assert_eq!(backend.compute(source, algorithm), expected, "{algorithm} on {backend:?}");
    }
    assert_eq!(stepwise(source, algorithm), expected, "{algorithm}, stepwise");
    expected
}

fn stepwise(source: Source, algorithm: Algorithm) -> Result<Option<u32>, Error> {
    let mut steps = Stepwise::new(Backend::selected()?, algorithm);
    loop {
        if let ControlFlow::Break(checksum) = steps.step(&source)? {
            return Ok(checksum);
        }
    }
}

/// Lets an input choose its algorithm, which costs a third of running them all.
pub fn algorithm(selector: u8) -> Algorithm {
    Algorithm::ALL[usize::from(selector) % Algorithm::ALL.len()]
}
