//! Versioned events, and their postcard encoding.

use serde::{Serialize, de::DeserializeOwned};

use crate::{BlobHash, Replacement};

/// The type and version stored beside a payload, since postcard stores neither.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct EventKind {
    pub name: &'static str,
    pub version: u16,
}

#[derive(Debug, thiserror::Error)]
pub enum CodecError {
    #[error("event type {name} version {version} is unknown to this program")]
    Unknown { name: String, version: u16 },
    #[error("malformed encoding: {0}")]
    Malformed(#[from] postcard::Error),
    #[error("malformed encoding: {0} bytes are left over")]
    Leftover(usize),
}

/// The closed set of events that a log holds. Declare it with [`events!`](crate::events).
pub trait Event: Sized + Send + Sync + 'static {
    /// Every type and version that [`Event::decode`] reads.
    const KINDS: &'static [EventKind];

    /// The type and version that [`Event::encode`] writes.
    fn kind(&self) -> EventKind;
    fn encode(&self) -> Result<Vec<u8>, CodecError>;
    /// Reads any known version, and upcasts it to the current one.
    fn decode(name: &str, version: u16, payload: &[u8]) -> Result<Self, CodecError>;
    fn blobs(&self) -> Vec<BlobHash>;
    /// See [`Payload::replacements`].
    fn replacements(&self) -> &[Replacement];
    /// See [`Payload::protects`].
    fn protects(&self, kind: EventKind, before: &[u8], after: &[u8]) -> Option<String>;
}

/// The content of one type of event.
pub trait Payload: Serialize + DeserializeOwned {
    /// The blobs that this event names. The log keeps, exports and verifies only these.
    fn blobs(&self) -> Vec<BlobHash> {
        Vec::new()
    }

    /// The stored content that this event declares masked. Only a
    /// [`REDACTION`](crate::REDACTION) declares any.
    fn replacements(&self) -> &[Replacement] {
        &[]
    }

    /// Asked of a redaction, about each payload that it masks: names what must not change, if it
    /// differs between `before` and `after`. Stored redactions are asked again, so an answer of
    /// `None` must stay one.
    fn protects(&self, _kind: EventKind, _before: &[u8], _after: &[u8]) -> Option<String> {
        Some("the payload".to_owned())
    }
}

pub fn encode<T: Serialize + ?Sized>(value: &T) -> Result<Vec<u8>, CodecError> {
    Ok(postcard::to_extend(value, Vec::with_capacity(128))?)
}

/// Refuses leftover bytes, which postcard alone would ignore.
pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, CodecError> {
    match postcard::take_from_bytes(bytes)? {
        (value, []) => Ok(value),
        (_, rest) => Err(CodecError::Leftover(rest.len())),
    }
}

/// Declares an enum of events, each variant holding the struct of the same name.
///
/// ```text
/// events! {
///     pub enum Event {
///         Opened = "door.opened" v 1,
///         Closed = "door.closed" v 2 [v 1 = ClosedV1],
///     }
/// }
/// ```
///
/// An earlier version keeps its frozen struct, and `From` is its upcaster.
#[macro_export]
macro_rules! events {
    (
        $(#[$meta:meta])*
        $vis:vis enum $events:ident {
            $($event:ident = $name:literal v $version:literal
                $([$(v $old_version:literal = $old:ty),+])?,)+
        }
    ) => {
        $(#[$meta])*
        $vis enum $events {
            $($event($event),)+
        }

        $(impl From<$event> for $events {
            fn from(event: $event) -> Self {
                Self::$event(event)
            }
        })+

        impl $crate::Event for $events {
            const KINDS: &'static [$crate::EventKind] = &[$(
                $($($crate::EventKind { name: $name, version: $old_version },)+)?
                $crate::EventKind { name: $name, version: $version },
            )+];

            fn kind(&self) -> $crate::EventKind {
                match self {
                    $(Self::$event(_) => $crate::EventKind { name: $name, version: $version },)+
                }
            }

            fn encode(&self) -> ::std::result::Result<Vec<u8>, $crate::CodecError> {
                match self {
                    $(Self::$event(event) => $crate::encode(event),)+
                }
            }

            fn decode(
                name: &str,
                version: u16,
                payload: &[u8],
            ) -> ::std::result::Result<Self, $crate::CodecError> {
                match (name, version) {
                    $(
                        ($name, $version) => $crate::decode(payload).map(Self::$event),
                        $($(($name, $old_version) => {
                            $crate::decode::<$old>(payload).map(|old| Self::$event(old.into()))
                        })+)?
                    )+
                    _ => Err($crate::CodecError::Unknown { name: name.to_owned(), version }),
                }
            }

            fn blobs(&self) -> Vec<$crate::BlobHash> {
                match self {
                    $(Self::$event(event) => $crate::Payload::blobs(event),)+
                }
            }

            fn replacements(&self) -> &[$crate::Replacement] {
                match self {
                    $(Self::$event(event) => $crate::Payload::replacements(event),)+
                }
            }

            fn protects(
                &self,
                kind: $crate::EventKind,
                before: &[u8],
                after: &[u8],
            ) -> ::std::option::Option<String> {
                match self {
                    $(Self::$event(event) => $crate::Payload::protects(event, kind, before, after),)+
                }
            }
        }
    };
}

#[cfg(test)]
mod tests {
    use serde::Deserialize;

    use super::*;

    #[derive(Serialize, Deserialize)]
    struct ClosedV1 {
        seconds: u32,
    }

    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Closed {
        by: Option<String>,
        millis: u64,
    }

    impl Payload for Closed {}

    impl From<ClosedV1> for Closed {
        fn from(old: ClosedV1) -> Self {
            Self { by: None, millis: u64::from(old.seconds) * 1000 }
        }
    }

    events! {
        #[derive(Debug, PartialEq)]
        enum Door {
            Closed = "door.closed" v 2 [v 1 = ClosedV1],
        }
    }

    #[test]
    fn an_earlier_version_is_upcast_on_read() {
        let stored = encode(&ClosedV1 { seconds: 3 }).unwrap();
        let read = Door::decode("door.closed", 1, &stored).unwrap();
        assert_eq!(read, Closed { by: None, millis: 3000 }.into());
        assert_eq!(read.kind().version, 2);
    }

    #[test]
    fn a_later_version_is_refused() {
        let error = Door::decode("door.closed", 3, &[0, 0]).unwrap_err();
        assert!(matches!(error, CodecError::Unknown { version: 3, .. }));
    }

    #[test]
    fn leftover_bytes_are_refused() {
        let error = Door::decode("door.closed", 2, &[0, 0, 9]).unwrap_err();
        assert!(matches!(error, CodecError::Leftover(1)));
    }
}
