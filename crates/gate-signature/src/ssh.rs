//! Signatures as `ssh-keygen -Y sign` makes them.

use gate_schema::events::{Fingerprint, KeyKind, ReviewerKey, Signature};
use ssh_key::{Algorithm, EcdsaCurve, HashAlg, PublicKey, SshSig, public::KeyData};

use crate::{Invalid, MIN_RSA_BITS, invalid, require};

/// Keeps a signature of a commit or a file from passing for one of Gate's, and the reverse.
pub const NAMESPACE: &str = "gate-statement";

/// Reads a line of a `.pub` file. Its comment becomes its name.
pub fn key(line: &str) -> Result<ReviewerKey, Invalid> {
    let mut key = parse(line)?;
    let name = key.comment().as_str_lossy().trim().to_owned();
    key.set_comment("");
    let line = key.to_openssh().map_err(|error| invalid(error.to_string()))?;
    Ok(ReviewerKey {
        fingerprint: fingerprint(key.key_data()),
        kind: KeyKind::Ssh,
        name,
        public_key: line.trim_end().to_owned(),
        credential_id: None,
        origin: None,
    })
}

/// The key that a signature says it is by.
pub(crate) fn signer(armoured: &str) -> Result<Fingerprint, Invalid> {
    Ok(fingerprint(read(armoured)?.public_key()))
}

pub(crate) fn verify(key: &ReviewerKey, signature: &Signature) -> Result<(), Invalid> {
    let signed = read(&signature.value)?;
    require(signed.namespace() == NAMESPACE, &format!("its namespace is not {NAMESPACE}"))?;
    let verified =
        parse(&key.public_key)?.verify(NAMESPACE, signature.statement.as_bytes(), &signed);
    require(verified.is_ok(), "it is not the key's signature of this statement")
}

fn parse(line: &str) -> Result<PublicKey, Invalid> {
    let key = PublicKey::from_openssh(line.trim_start_matches('\u{feff}').trim())
        .map_err(|_| invalid("it is not an SSH public key, as a .pub file holds one"))?;
    let is_accepted = match (key.algorithm(), key.key_data()) {
        (_, KeyData::Certificate(_)) => false,
        (_, KeyData::Rsa(rsa)) => rsa.key_size() >= MIN_RSA_BITS,
        (algorithm, _) => matches!(
            algorithm,
            Algorithm::Ed25519
                | Algorithm::SkEd25519
                | Algorithm::SkEcdsaSha2NistP256
                | Algorithm::Ecdsa { curve: EcdsaCurve::NistP256 }
        ),
    };
    require(is_accepted, "it is not a plain Ed25519, P-256 or RSA key of at least 2,048 bits")?;
    Ok(key)
}

fn read(armoured: &str) -> Result<SshSig, Invalid> {
    SshSig::from_pem(armoured.trim())
        .map_err(|_| invalid("it is not what `ssh-keygen -Y sign` writes"))
}

fn fingerprint(key: &KeyData) -> Fingerprint {
    Fingerprint { text: key.fingerprint(HashAlg::Sha256).to_string() }
}
