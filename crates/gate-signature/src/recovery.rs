//! A key that is short enough to keep on paper.

use std::str::FromStr;

use ssh_key::{HashAlg, LineEnding, PrivateKey, private::Ed25519Keypair};

use crate::{Invalid, invalid, ssh};

const PREFIX: &str = "gate_rec_";

/// The seed of an Ed25519 key, which signs as an SSH key does.
pub struct RecoveryKey(pub [u8; 32]);

impl RecoveryKey {
    pub fn secret(&self) -> String {
        format!("{PREFIX}{}", hex::encode(self.0))
    }

    pub fn public_key(&self) -> Result<String, Invalid> {
        self.private().public_key().to_openssh().map_err(|error| invalid(error.to_string()))
    }

    pub fn sign(&self, statement: &str) -> Result<String, Invalid> {
        let signed = self.private().sign(ssh::NAMESPACE, HashAlg::Sha512, statement.as_bytes());
        signed.and_then(|it| it.to_pem(LineEnding::LF)).map_err(|error| invalid(error.to_string()))
    }

    fn private(&self) -> PrivateKey {
        Ed25519Keypair::from_seed(&self.0).into()
    }
}

impl FromStr for RecoveryKey {
    type Err = Invalid;

    /// Whoever copies it from paper may add spaces, or change the case.
    fn from_str(text: &str) -> Result<Self, Invalid> {
        let (text, mut seed) =
            (text.split_whitespace().collect::<String>().to_lowercase(), [0; 32]);
        match text.strip_prefix(PREFIX).map(|digits| hex::decode_to_slice(digits, &mut seed)) {
            Some(Ok(())) => Ok(Self(seed)),
            _ => Err(invalid(format!("a recovery key is {PREFIX} and 64 hexadecimal digits"))),
        }
    }
}
