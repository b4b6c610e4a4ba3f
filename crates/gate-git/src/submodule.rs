//! Submodules of an untrusted checkout.
//!
//! `git submodule` would obey the checkout's `.gitmodules` and each submodule's `.git` file. Here
//! the commit gives only paths and ids. Sources come from the user's checkout, and each submodule
//! is a clone of its own inside its parent's git directory.

use std::{
    ffi::OsStr,
    fs,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

use gate_schema::{BytePath, ObjectId};

use crate::{
    Repository, Result, disk,
    error::At,
    parse::{self, GITLINK, TreeEntry},
    process::Git,
    untrusted::{Checkout, Home},
};

/// The commit that Gate checked out: any other in the clone's HEAD exists nowhere else.
const CHECKED_OUT: &str = "refs/gate/checked-out";

/// Where a submodule's commits can be had.
struct Source {
    local: Option<Home>,
    url: Option<String>,
}

impl Checkout {
    pub fn fill_submodules(&self, entries: &[TreeEntry]) -> Result<()> {
        for entry in entries.iter().filter(|entry| entry.mode == GITLINK) {
            let root = disk::beneath(&self.root, entry.path.as_path())?;
            if !disk::is_folder(&root) {
                continue; // Outside the sparse patterns.
            }
            let source = self.source(&entry.path)?;
            let git_dir = self.module_dir(&entry.path)?;
            if self.obtain(&git_dir, &source, entry.id)? {
                let module = self.module(&git_dir, &root, source)?;
                module.force_to(entry.id)?;
                module.git.call(["update-ref", CHECKED_OUT, &entry.id.to_string()]).run()?;
            } else {
                disk::entries(&root)?.iter().try_for_each(|stray| disk::remove(stray))?;
            }
        }
        Ok(())
    }

    /// Submodules that hold edits or commits which the parent's commits cannot carry.
    pub fn dirty_submodules(&self) -> Result<Vec<BytePath>> {
        let index = self.git.call(["ls-files", "-z", "--stage"]).slow().run()?;
        let gitlinks = parse::fields(&index).filter(|entry| entry.starts_with(b"160000 "));
        let mut dirty = Vec::new();
        for (_, path) in gitlinks.filter_map(|entry| parse::split_once(entry, b'\t')) {
            let path = BytePath(path.into());
            if self.submodule_is_dirty(&path)? {
                dirty.push(path);
            }
        }
        Ok(dirty)
    }

    fn submodule_is_dirty(&self, path: &BytePath) -> Result<bool> {
        // One that became a symlink is an ordinary change to the parent.
        let Ok(root) = disk::beneath(&self.root, path.as_path()) else { return Ok(false) };
        if disk::entries(&root)?.is_empty() {
            return Ok(false);
        }
        let git_dir = self.module_dir(path)?;
        if !git_dir.is_dir() || disk::is_folder(&root.join(".git")) {
            return Ok(true);
        }
        let module = self.module(&git_dir, &root, self.source(path)?)?;
        Ok(module.git.resolve("HEAD")? != module.git.resolve(CHECKED_OUT)?
            || !module.dirty_paths()?.is_empty())
    }

    fn module(&self, git_dir: &Path, root: &Path, source: Source) -> Result<Checkout> {
        let home = source.local.unwrap_or_else(|| Home::bare(git_dir));
        Checkout::open(&self.git.program, git_dir, root, home)
    }

    /// Named by a hash of the path, so that no commit chooses where Gate writes.
    fn module_dir(&self, path: &BytePath) -> Result<PathBuf> {
        let hash = self.git.call(["hash-object", "--stdin"]).input(path.0.clone()).text()?;
        Ok(self.git_dir.join("modules").join(hash))
    }

    fn source(&self, path: &BytePath) -> Result<Source> {
        let program = &self.git.program;
        let home = self.home.git(program);
        let checked_out = disk::beneath(&self.home.root, path.as_path())
            .and_then(|root| Repository::open_with(program, root));
        let mut source = Source { local: checked_out.ok().as_ref().map(Home::of), url: None };

        let declared = home.call(["config", "-z", "--blob=HEAD:.gitmodules", "--list"]).finish()?;
        let mut settings = parse::settings(&declared.stdout);
        let name = settings.iter().filter(|setting| setting.value == path.0).find_map(|setting| {
            setting.key.strip_prefix(b"submodule.")?.strip_suffix(b".path").map(parse::text)
        });
        let Some(name) = name else { return Ok(source) };
        settings.extend(home.settings(r"^submodule\.")?);
        let get = |field: &str| {
            let key = format!("submodule.{name}.{field}");
            let found = settings.iter().rfind(|setting| setting.key == key.as_bytes());
            found.map(|setting| parse::text(&setting.value))
        };

        if source.local.is_none() {
            if get("update").as_deref() == Some("none") || get("active").as_deref() == Some("false")
            {
                return Ok(source);
            }
            // A linked worktree's main checkout, or an earlier checkout, may have left a copy.
            let common = home.call(["rev-parse", "--path-format=absolute", "--git-common-dir"]);
            source.local = [self.home.git_dir.clone(), parse::path(&common.run()?)]
                .iter()
                .filter_map(|dir| disk::beneath(&dir.join("modules"), Path::new(&name)).ok())
                .find(|dir| dir.join("objects").is_dir())
                .map(|dir| Home::bare(&dir));
        }
        let origin = home.setting("remote.origin.url")?;
        let origin = origin.unwrap_or_else(|| self.home.root.to_string_lossy().into());
        source.url = get("url").map(|url| resolve_url(&origin, &url));
        Ok(source)
    }

    /// Gets `commit` into the clone at `git_dir`. False if the user's checkout knows no source.
    fn obtain(&self, git_dir: &Path, source: &Source, commit: ObjectId) -> Result<bool> {
        let program = &self.git.program;
        // As in `git submodule`, a URL that the user did not type may not use every protocol.
        let local = source.local.as_ref().map(|home| (home.git_dir.as_os_str(), "1"));
        let remote = source.url.as_ref().map(|url| (OsStr::new(url), "0"));
        let places: Vec<_> = local.into_iter().chain(remote).collect();
        let Some((first, from_user)) = places.first() else { return Ok(false) };

        let own = Home::bare(git_dir).git(program);
        if !git_dir.is_dir() {
            fs::create_dir_all(git_dir).at(git_dir)?;
            Git::new(program, &self.home.root)
                .env("GIT_PROTOCOL_FROM_USER", from_user)
                .call(["clone", "--quiet", "--bare", "--template=", "--origin=origin", "--"])
                .args([first, git_dir.as_os_str()])
                .slow()
                .run()?;
            own.call(["config", "core.bare", "false"]).run()?;
            if let Some(home) = &source.local {
                let inherited = r"^(filter\.|remote\.origin\.(url|promisor|partialclonefilter)$)";
                for setting in home.git(program).settings(inherited)? {
                    let pair = [&setting.key, &setting.value].map(|text| OsStr::from_bytes(text));
                    own.call(["config", "--"]).args(pair).run()?;
                }
            }
        }

        let mut outcome = Ok(true);
        for (place, from_user) in places {
            // Not every server lets a client ask for a commit by its id.
            for wanted in [commit.to_string(), "+refs/heads/*:refs/remotes/origin/*".into()] {
                if own.resolve(&format!("{commit}^{{commit}}"))?.is_some() {
                    return Ok(true);
                }
                let git = own.clone().env("GIT_PROTOCOL_FROM_USER", from_user);
                let fetch = git.call(["fetch", "--quiet", "--update-shallow", "--"]);
                outcome = fetch.arg(place).arg(wanted).slow().run().map(|_| true);
            }
        }
        outcome
    }
}

/// A URL that starts with `./` or `../` is relative to the parent repository's.
fn resolve_url(origin: &str, url: &str) -> String {
    if !url.starts_with("./") && !url.starts_with("../") {
        return url.into();
    }
    let (mut base, mut rest) = (format!("{}/", origin.trim_end_matches('/')), url);
    loop {
        if let Some(after) = rest.strip_prefix("./") {
            rest = after;
        } else if let Some(after) = rest.strip_prefix("../") {
            rest = after;
            base.pop();
            base.truncate(base.rfind(['/', ':']).map_or(0, |separator| separator + 1));
        } else {
            return base + rest;
        }
    }
}
