//! The Rust side of `make test-interop`, whose test describes the protocol.

use std::error::Error;

use chacha20blake3::{Cipher, Keyring, Stream, decode_key};

fn main() -> Result<(), Box<dyn Error>> {
    for line in std::io::stdin().lines() {
        let line = line?;
        let [call, algorithm, key, nonce, aad, data] = line.split(' ').collect::<Vec<_>>()[..]
        else {
            return Err("a request has six fields".into());
        };
        let (algorithm, key) = (algorithm.parse()?, decode_key(key)?);
        let (nonce, aad, data) = (hex::decode(nonce)?, hex::decode(aad)?, hex::decode(data)?);
        let cipher = Cipher::with_algorithm(algorithm, &key)?;
        let ring = || Keyring::with_algorithm(algorithm, [(258, &*key)], 258);
        let result = match call {
            "cipher.encrypt" => cipher.encrypt(&nonce, &data, &aad),
            "cipher.decrypt" => cipher.decrypt(&nonce, &data, &aad),
            "cipher.seal" => cipher.seal(&data, &aad),
            "cipher.open" => cipher.open(&data, &aad),
            "ring.seal" => ring()?.seal(&data, &aad),
            "ring.open" => ring()?.open(&data, &aad),
            "stream.encrypt" => Stream::new(&key, &nonce)?.encrypt(&data, &aad),
            "stream.decrypt" => Stream::new(&key, &nonce)?.decrypt(&data, &aad),
            _ => return Err(format!("unknown call {call}").into()),
        };
        println!("{}", hex::encode(result?));
    }
    Ok(())
}
