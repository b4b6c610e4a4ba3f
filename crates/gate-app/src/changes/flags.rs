//! What a file's path says that a reviewer should know.

use std::collections::BTreeSet;

use gate_index::{FileClass, Selector, Skip};
use gate_schema::{Error, Result, Settings, words};

use super::ChangedFile;

words! {
    pub enum Flag {
        /// A check's command or the set-up names it.
        Check = "check",
        Test = "test",
        /// A build script, a manifest, or the settings of a test runner or linter.
        Build = "build",
        Ci = "ci",
        /// What later agents will read or run.
        Agent = "agent",
        /// It became or ceased to be executable, a symlink or a submodule.
        Mode = "mode",
        Lockfile = "lockfile",
        /// Also vendored.
        Generated = "generated",
        Binary = "binary",
        Renamed = "renamed",
    }
}

const LOCKFILES: &str = "package-lock.json npm-shrinkwrap.json pnpm-lock.yaml go.sum go.work.sum \
    packages.lock.json package.resolved bun.lockb gradle.lockfile .terraform.lock.hcl";
const BUILD_NAMES: &str = "makefile gnumakefile justfile rakefile gemfile taskfile.yml build.rs \
    cargo.toml rust-toolchain.toml clippy.toml package.json deno.json .npmrc pyproject.toml setup.py \
    setup.cfg tox.ini pytest.ini noxfile.py conftest.py mypy.ini ruff.toml go.mod go.work pom.xml \
    gradlew mvnw cmakelists.txt meson.build configure configure.ac build.bazel module.bazel \
    composer.json package.swift mix.exs build.zig flake.nix .gitattributes .gitmodules";
const BUILD_PREFIXES: &str =
    "dockerfile docker-compose tsconfig .eslintrc .mocharc .babelrc .golangci .cargo/";
const BUILD_SUFFIXES: &str = ".gradle .gradle.kts .csproj .sln .props .cmake .mk .bzl .gemspec \
    .config.js .config.ts .config.mjs .config.cjs .config.mts";
const CI_PREFIXES: &str = ".github/workflows/ .github/actions/ .gitlab-ci .circleci/ .buildkite/ \
    .ci/ ci/ .woodpecker .forgejo/ .husky/ .githooks/ .pre-commit-config .travis.yml jenkinsfile \
    azure-pipelines bitbucket-pipelines";
const AGENT_NAMES: &str = "agents.md claude.md gemini.md copilot-instructions.md .mcp.json \
    .cursorrules opencode.json .gateignore .claude .codex .cursor .gemini .gate";

/// The words of the commands that Gate runs. They follow the policy, so no listing keeps them.
pub(super) struct Commanded(BTreeSet<String>);

impl Commanded {
    pub fn new(settings: &Settings) -> Self {
        let checks = settings.checks.values().map(|check| &*check.command);
        let is_break = |c: char| c.is_whitespace() || "\"';&|()<>=".contains(c);
        let words = checks.chain(settings.setup.as_deref()).flat_map(|line| line.split(is_break));
        Self(words.map(|word| word.trim_start_matches("./").to_owned()).collect())
    }

    pub fn flag(&self, file: &ChangedFile) -> ChangedFile {
        let mut paths = [&file.change.path].into_iter().chain(&file.change.renamed_from);
        let is_named = paths.any(|path| self.0.contains(&path.to_string()));
        let mut file = file.clone();
        file.flags.extend(is_named.then_some(Flag::Check));
        file
    }
}

pub(super) struct Flagger {
    selector: Selector,
}

impl Flagger {
    pub fn new() -> Result<Self> {
        Ok(Self { selector: Selector::new(b"").map_err(Error::internal)? })
    }

    pub fn of_path(&self, path: &str) -> impl Iterator<Item = Flag> + use<> {
        let lower = path.to_ascii_lowercase();
        let name = lower.rsplit('/').next().unwrap_or_default();
        let any = |list: &str, test: &dyn Fn(&str) -> bool| list.split(' ').any(test);
        let is_lockfile = name.ends_with(".lock") || any(LOCKFILES, &|it| it == name);
        let is_build = any(BUILD_NAMES, &|it| it == name)
            || any(BUILD_PREFIXES, &|it| name.starts_with(it) || lower.starts_with(it))
            || any(BUILD_SUFFIXES, &|it| name.ends_with(it))
            || name.starts_with("requirements") && name.ends_with(".txt");
        let is_generated =
            matches!(self.selector.skip_path(path), Some(Skip::Generated | Skip::Vendored));
        let flags = [
            (Flag::Test, FileClass::of_path(path) == FileClass::Test),
            (Flag::Build, is_build),
            (Flag::Ci, any(CI_PREFIXES, &|it| lower.starts_with(it))),
            (Flag::Agent, any(AGENT_NAMES, &|it| lower.split('/').any(|part| part == it))),
            (Flag::Lockfile, is_lockfile),
            (Flag::Generated, is_generated && !is_lockfile),
        ];
        flags.into_iter().filter_map(|(flag, holds)| holds.then_some(flag))
    }
}

impl Flag {
    /// Whether such a change can alter what a check proves, or what runs later.
    pub fn needs_care(self) -> bool {
        matches!(self, Self::Check | Self::Test | Self::Build | Self::Ci | Self::Agent | Self::Mode)
    }
}
