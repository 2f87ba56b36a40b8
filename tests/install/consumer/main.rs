use shuffle_seal::{Algorithm, Source};
use shuffle_seal_retry as _;

fn main() {
    let checksum = shuffle_seal::compute(Source::Lengths(&[0, 4096, 0, 512, 0]), Algorithm::Crc32);
    println!("{:08x}", checksum.unwrap().unwrap());
}
