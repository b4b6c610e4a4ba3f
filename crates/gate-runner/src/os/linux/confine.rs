//! Turns grants into Landlock rules.

use std::{
    collections::BTreeSet, ffi::OsStr, fs, io, os::unix::process::CommandExt, path::Path,
    process::Command, ptr,
};

use gate_schema::Confinement;
use landlock::{
    ABI, Access, AccessFs, BitFlags, CompatLevel, Compatible, PathBeneath, Ruleset, RulesetAttr,
    RulesetCreated, RulesetCreatedAttr, RulesetStatus, Scope,
};
use rustix::{
    fs::{FileType, Mode, OFlags, fstat, open},
    io::Errno,
    process::{Signal, getpid, getppid, set_parent_process_death_signal},
    thread::{CapabilitySet, capabilities, set_capabilities},
};

use crate::sandbox::{DEVICE_FOLDER, Grants, HARMLESS_DEVICES};

/// The newest version whose rights these rules take into account.
const NEWEST_ABI: ABI = ABI::V9;

/// The kernel's Landlock version, if it has Landlock and it is enabled.
#[allow(unsafe_code)]
pub fn landlock_abi() -> Option<u32> {
    const LANDLOCK_CREATE_RULESET_VERSION: libc::c_uint = 1;
    // SAFETY: with this flag the call reads no memory and creates nothing; it only returns a number.
    let version = unsafe {
        libc::syscall(
            libc::SYS_landlock_create_ruleset,
            ptr::null::<u8>(),
            0_usize,
            LANDLOCK_CREATE_RULESET_VERSION,
        )
    };
    u32::try_from(version).ok().filter(|&version| version > 0)
}

/// Makes the command die with this thread and, given grants, confines it. If the returned confinement cannot be
/// applied in full, the command does not start. The caller must have only one thread.
#[allow(unsafe_code)]
pub(crate) fn restrain(command: &mut Command, grants: Option<&Grants>) -> io::Result<Confinement> {
    let (mut ruleset, confinement) = match grants {
        Some(grants) => {
            rules_for(grants).map(|(ruleset, confinement)| (Some(ruleset), confinement))?
        }
        None => (None, Confinement::default()),
    };
    let guardian = getpid();
    // SAFETY: the guardian has one thread when it forks, so the child can find no lock held, even the allocator's.
    unsafe {
        command.pre_exec(move || {
            ruleset.take().map_or(Ok(()), enter)?;
            set_parent_process_death_signal(Some(Signal::KILL))?;
            if getppid() == Some(guardian) { Ok(()) } else { Err(Errno::SRCH.into()) }
        });
    }
    Ok(confinement)
}

fn enter(ruleset: RulesetCreated) -> io::Result<()> {
    // Root keeps what builds use, and loses what would reach around the rules: mounts, modules, raw I/O, tracing.
    let kept = CapabilitySet::CHOWN
        | CapabilitySet::DAC_OVERRIDE
        | CapabilitySet::FOWNER
        | CapabilitySet::FSETID
        | CapabilitySet::KILL
        | CapabilitySet::SETUID
        | CapabilitySet::SETGID
        | CapabilitySet::NET_BIND_SERVICE;
    let mut sets = capabilities(None)?;
    sets.effective &= kept;
    sets.permitted &= kept;
    sets.inheritable &= kept;
    set_capabilities(None, sets)?;
    match ruleset.restrict_self() {
        Ok(status) if status.ruleset == RulesetStatus::FullyEnforced && status.no_new_privs => {
            Ok(())
        }
        _ => Err(Errno::NOTSUP.into()),
    }
}

fn rules_for(grants: &Grants) -> io::Result<(RulesetCreated, Confinement)> {
    let version = landlock_abi().ok_or(io::ErrorKind::Unsupported)?;
    let abi = ABI::from(version.cast_signed()).min(NEWEST_ABI);
    let mut rules = Rules::new(abi).map_err(io::Error::other)?;
    let read = AccessFs::from_read(abi);
    let write = AccessFs::from_all(abi) & !(AccessFs::MakeChar | AccessFs::MakeBlock);

    // A right on a folder reaches all that is under it, and tools list the folders above their own. So listing is
    // allowed everywhere, and hiding protects what is in files.
    rules.allow(Path::new("/"), AccessFs::ReadDir.into())?;
    let hidden: Vec<_> =
        grants.hide.iter().map(Path::new).chain([Path::new(DEVICE_FOLDER)]).collect();
    rules.allow_around(Path::new("/"), &hidden, read)?;
    for device in HARMLESS_DEVICES {
        rules.allow(Path::new(device), write)?;
    }
    for (paths, access) in [
        (&grants.write, write),
        (&grants.read, read),
        (&grants.sockets, AccessFs::ResolveUnix.into()),
    ] {
        paths.iter().try_for_each(|path| rules.allow(Path::new(path), access))?;
    }

    let scopes = Scope::from_all(abi);
    let confinement = Confinement {
        landlock_abi: Some(version),
        files: true,
        signals: scopes.contains(Scope::Signal),
        abstract_sockets: scopes.contains(Scope::AbstractUnixSocket),
        unix_sockets: write.contains(AccessFs::ResolveUnix),
    };
    Ok((rules.ruleset, confinement))
}

struct Rules {
    ruleset: RulesetCreated,
    abi: ABI,
}

impl Rules {
    fn new(abi: ABI) -> Result<Self, landlock::RulesetError> {
        let mut ruleset = Ruleset::default()
            .set_compatibility(CompatLevel::HardRequirement)
            .handle_access(AccessFs::from_all(abi))?;
        if !Scope::from_all(abi).is_empty() {
            ruleset = ruleset.scope(Scope::from_all(abi))?;
        }
        Ok(Self { ruleset: ruleset.create()?, abi })
    }

    /// Grants nothing for a path that is missing or out of the user's reach, nor for a symlink: its target has the
    /// rights of the place where it really is.
    fn allow(&mut self, path: &Path, access: BitFlags<AccessFs>) -> io::Result<()> {
        let opened = open(path, OFlags::PATH | OFlags::NOFOLLOW | OFlags::CLOEXEC, Mode::empty());
        let Ok((stat, file)) = opened.and_then(|file| Ok((fstat(&file)?, file))) else {
            return Ok(());
        };
        let access = match FileType::from_raw_mode(stat.st_mode) {
            FileType::Symlink => return Ok(()),
            FileType::Directory => access & AccessFs::from_all(self.abi),
            _ => access & AccessFs::from_file(self.abi),
        };
        if !access.is_empty() {
            (&mut self.ruleset)
                .add_rule(PathBeneath::new(file, access))
                .map_err(|error| io::Error::other(format!("{}: {error}", path.display())))?;
        }
        Ok(())
    }

    /// Landlock only allows, so leaving out `hidden` means granting each sibling on the way down to them.
    /// One descriptor is open at a time, however many entries a folder has.
    fn allow_around(
        &mut self,
        folder: &Path,
        hidden: &[&Path],
        access: BitFlags<AccessFs>,
    ) -> io::Result<()> {
        if hidden.contains(&folder) {
            return Ok(());
        }
        let on_the_way: BTreeSet<&OsStr> = hidden
            .iter()
            .filter_map(|path| path.strip_prefix(folder).ok()?.iter().next())
            .collect();
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            if !on_the_way.contains(entry.file_name().as_os_str()) {
                self.allow(&entry.path(), access)?;
            }
        }
        on_the_way
            .into_iter()
            .try_for_each(|name| self.allow_around(&folder.join(name), hidden, access))
    }
}
