//! What the kernel enforced on a process.

use crate::macros::record;

record! {
    /// All false for a process that ran unconfined.
    #[derive(Copy, Default)]
    pub struct Confinement {
        /// The kernel's Landlock version, if Landlock was applied.
        pub landlock_abi: Option<u32>,
        /// Reads and writes were limited to the granted paths.
        pub files: bool,
        /// It could signal only its own processes.
        pub signals: bool,
        /// It could reach no abstract Unix socket but its own.
        pub abstract_sockets: bool,
        /// It could reach Unix sockets only under the granted paths.
        pub unix_sockets: bool,
    }
}
