//! What only chosen random bits can show of the text forms. tests/text compares them with other
//! libraries, through SQL.

use idgen_core::UnixMs;
use idgen_core::text::{Alphabet, Cuid2, ksuid, nanoid};

/// Every 16-bit value goes in once, so without bias each character comes out equally often.
#[test]
fn nanoid_has_no_bias_at_all() {
    for size in [1, 2, 3, 10, 36, 64, 129, 257, 1000, 43_691, Alphabet::MAX] {
        let characters: String = ('\u{10000}'..).take(size).collect();
        let alphabet = Alphabet::new(characters.as_bytes()).unwrap();
        let mut values = 0..=u16::MAX;
        let mut counts = vec![0; size];
        for _ in 0..Alphabet::MAX / size * size {
            // A word is four rolls, and a NanoID of one character stops at the first that is fair.
            let random = || u64::from(values.next().unwrap()) * 0x0001_0001_0001_0001;
            let character = nanoid(1, &alphabet, random).unwrap().chars().next().unwrap();
            counts[character as usize - 0x10000] += 1;
        }
        assert!(counts.iter().all(|&count| count == Alphabet::MAX / size), "{size} characters");
    }
}

/// Python's `cuid2` package gives these IDs for the same process, time and random choices.
#[test]
fn cuid2_hashes_what_the_original_does() {
    let mut word = 0_u64;
    let mut random = || {
        word = word.wrapping_add(0x9e37_79b9_7f4a_7c15);
        word
    };
    let mut source = Cuid2::new("4711", &mut random);
    for expected in ["ejixse8nd41n3w36rq7nftmu", "nf0bxqpujb5qv7eynpwq9uy4"] {
        assert_eq!(&*source.generate(UnixMs(1_645_557_742_000), &mut random), expected);
    }
}

#[test]
fn ksuid_has_the_published_example_and_ends() {
    let text = |ms, random| ksuid(UnixMs(ms), random).map(|text| text.to_string()).ok();
    let (first, end) = (1_400_000_000_000, 1_400_000_000_000 + (1000 << 32));
    let example = text(1_507_608_047_999, 0xb5a1_cd34_b5f9_9d11_54fb_6853_345c_9735);
    assert_eq!(example.unwrap(), "0ujtsYcgvSTl8PAuAdqWYSMnLOv");
    assert_eq!(text(first, 0).unwrap(), "0".repeat(27));
    assert_eq!(text(end - 1, u128::MAX).unwrap(), "aWgEPTl1tmebfsQzFP4bxwgy80V");
    assert_eq!((text(first - 1, 0), text(end, 0)), (None, None));
}
