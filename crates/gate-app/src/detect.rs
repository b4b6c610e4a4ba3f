//! Guesses a repository's commands from the files at its root.
//!
//! They run confined, so a tool that keeps downloads in the home folder is pointed at the private
//! cache. And Gate commits whatever is not ignored, so a set-up must leave nothing else behind.

use std::{fs::File, io::Read, path::Path};

use ignore::gitignore::Gitignore;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Of each manifest.
const MAX_BYTES: u64 = 1 << 20;

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Detected {
    pub test_command: Option<String>,
    pub setup_command: Option<String>,
}

/// The first ecosystem that has tests to run wins.
pub fn commands(root: &Path) -> Detected {
    let ecosystems = [rust, node, python, go, maven, gradle, ruby, make];
    ecosystems.iter().find_map(|detect| detect(Root(root))).unwrap_or_default()
}

fn found(test: impl Into<String>, setup: Option<String>) -> Detected {
    Detected { test_command: Some(test.into()), setup_command: setup }
}

#[derive(Clone, Copy)]
struct Root<'a>(&'a Path);

impl Root<'_> {
    fn has(self, name: &str) -> bool {
        self.0.join(name).exists()
    }

    fn text(self, name: &str) -> Option<String> {
        let (path, mut bytes) =
            (Some(self.0.join(name)).filter(|path| path.is_file())?, Vec::new());
        File::open(path).ok()?.take(MAX_BYTES).read_to_end(&mut bytes).ok()?;
        Some(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').to_owned())
    }

    fn toml(self, name: &str) -> Option<Value> {
        toml::from_str(&self.text(name)?).ok()
    }

    fn ignores(self, folder: &str) -> bool {
        Gitignore::new(self.0.join(".gitignore")).0.matched(folder, true).is_ignore()
    }

    /// A shell line that makes `folder` ignore itself, unless the repository already does.
    fn hide(self, folder: &str) -> Option<String> {
        (!self.ignores(folder))
            .then(|| format!("mkdir -p {folder} && echo '*' > {folder}/.gitignore"))
    }
}

fn in_turn(lines: impl IntoIterator<Item = Option<String>>) -> String {
    lines.into_iter().flatten().collect::<Vec<_>>().join(" && ")
}

fn rust(root: Root) -> Option<Detected> {
    let is_workspace = root.toml("Cargo.toml").is_some_and(|it| it["workspace"].is_object());
    root.has("Cargo.toml")
        .then(|| found(if is_workspace { "cargo test --workspace" } else { "cargo test" }, None))
}

fn node(root: Root) -> Option<Detected> {
    let package: Value = serde_json::from_str(&root.text("package.json")?).ok()?;
    // `npm init` writes a test script that only fails.
    package["scripts"]["test"]
        .as_str()
        .filter(|line| !line.trim().is_empty() && !line.contains("no test specified"))?;
    let (test, install) = match () {
        () if root.has("pnpm-lock.yaml") => ("pnpm test", "pnpm install --frozen-lockfile"),
        () if root.has("bun.lock") || root.has("bun.lockb") => {
            ("bun run test", "bun install --frozen-lockfile")
        }
        () if root.has("yarn.lock") && root.has(".yarnrc.yml") => {
            ("yarn test", "yarn install --immutable")
        }
        () if root.has("yarn.lock") => ("yarn test", "yarn install --frozen-lockfile"),
        () if root.has("package-lock.json") || root.has("npm-shrinkwrap.json") => {
            ("npm test", "npm ci")
        }
        () => match package["packageManager"].as_str() {
            Some(named) if named.starts_with("pnpm@") => {
                ("pnpm test", "pnpm install --no-lockfile")
            }
            _ => ("npm test", "npm install --no-package-lock"),
        },
    };
    let lists = ["dependencies", "devDependencies", "optionalDependencies"];
    let installs = lists.iter().any(|list| package[list].as_object().is_some_and(|it| !it.is_empty()))
        || !package["workspaces"].is_null()
        || root.has("pnpm-workspace.yaml")
        // Yarn 2 and later runs no script before an install.
        || root.has(".yarnrc.yml");
    Some(found(test, installs.then(|| in_turn([Some(install.into()), root.hide("node_modules")]))))
}

const REQUIREMENTS: [&str; 8] = [
    "requirements.txt",
    "requirements-dev.txt",
    "requirements_dev.txt",
    "dev-requirements.txt",
    "requirements-test.txt",
    "test-requirements.txt",
    "requirements/test.txt",
    "requirements/tests.txt",
];

fn python(root: Root) -> Option<Detected> {
    let (tests, project) = (python_tests(root), root.toml("pyproject.toml").unwrap_or_default());
    let settings =
        ["pyproject.toml", "setup.cfg", "setup.py", "tox.ini"].iter().chain(&REQUIREMENTS);
    let mentions_pytest =
        settings.filter_map(|name| root.text(name)).any(|text| text.contains("pytest"));
    let uses_pytest = mentions_pytest
        || ["pytest.ini", "conftest.py", "tests/conftest.py"].iter().any(|name| root.has(name))
        || tests.iter().any(|(_, text)| {
            text.contains("pytest") || text.contains("\ndef test") || text.starts_with("def test")
        });
    let runner = match tests.first() {
        _ if uses_pytest => "-m pytest".to_owned(),
        Some((folder, _)) if *folder == "." || root.has(&format!("{folder}/__init__.py")) => {
            "-m unittest".to_owned()
        }
        Some((folder, _)) => format!("-m unittest discover -s {folder}"),
        None => return None,
    };
    let for_tests = |table: &Value| {
        ["test", "tests", "testing", "dev"].into_iter().find(|name| !table[name].is_null())
    };
    let (extra, group) = (
        for_tests(&project["project"]["optional-dependencies"]),
        for_tests(&project["dependency-groups"]),
    );
    let option =
        |flag, name: Option<&str>| name.map(|name| format!(" --{flag} {name}")).unwrap_or_default();
    // An editable install by setuptools leaves this in the tree, and works without it.
    let tidy =
        (!root.ignores("a.egg-info")).then(|| "rm -rf ./*.egg-info src/*.egg-info".to_owned());
    if root.has("uv.lock") {
        let sync = format!("uv sync --frozen{}{}", option("extra", extra), option("group", group));
        return Some(found(
            format!("uv run --no-sync python {runner}"),
            Some(in_turn([Some(sync), tidy])),
        ));
    }
    if root.has("poetry.lock") || project["tool"]["poetry"].is_object() {
        let install = format!("poetry install{}", option("extras", extra));
        return Some(found(format!("poetry run python {runner}"), Some(install)));
    }
    let is_package = root.has("setup.py")
        || project["project"].is_object()
        || project["build-system"].is_object();
    let mut wanted: Vec<_> = REQUIREMENTS
        .iter()
        .filter(|name| root.has(name))
        .map(|name| format!("-r {name}"))
        .collect();
    wanted.extend(
        is_package.then(|| extra.map_or("-e .".to_owned(), |extra| format!("-e '.[{extra}]'"))),
    );
    wanted.extend(uses_pytest.then(|| "pytest".to_owned()));
    if wanted.is_empty() {
        return Some(found(format!("python3 {runner}"), None));
    }
    // `--group` came with pip 25.1.
    let pip = group.map(|_| ".venv/bin/pip install -q 'pip>=25.1'".to_owned());
    let install =
        format!(".venv/bin/pip install -q {}{}", wanted.join(" "), option("group", group));
    let setup = [
        Some("python3 -m venv .venv".into()),
        root.hide(".venv"),
        pip,
        Some(install),
        tidy.filter(|_| is_package),
    ];
    Some(found(format!(".venv/bin/python {runner}"), Some(in_turn(setup))))
}

/// Some of the test files, each with its folder.
fn python_tests(root: Root) -> Vec<(&'static str, String)> {
    const READ_IN_EACH: usize = 20;
    let in_folder = |folder: &'static str| {
        let entries = std::fs::read_dir(root.0.join(folder)).into_iter().flatten().flatten();
        let names = entries.filter_map(|entry| entry.file_name().into_string().ok());
        let tests = names.filter(|name| {
            name.starts_with("test") && name.ends_with(".py") || name.ends_with("_test.py")
        });
        tests
            .take(READ_IN_EACH)
            .filter_map(move |name| Some((folder, root.text(&format!("{folder}/{name}"))?)))
    };
    ["tests", "test", "."].into_iter().flat_map(in_folder).collect()
}

fn go(root: Root) -> Option<Detected> {
    root.has("go.mod").then(|| found("go test ./...", None))
}

fn maven(root: Root) -> Option<Detected> {
    let program =
        if root.has("mvnw") { r#"MAVEN_USER_HOME="$XDG_CACHE_HOME/maven" ./mvnw"# } else { "mvn" };
    let line =
        format!(r#"{program} -B -Dmaven.repo.local="$XDG_CACHE_HOME/maven/repository" test"#);
    root.has("pom.xml").then(|| found(line, None))
}

fn gradle(root: Root) -> Option<Detected> {
    let scripts = ["build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"];
    let program = if root.has("gradlew") { "./gradlew" } else { "gradle" };
    let line = format!(r#"GRADLE_USER_HOME="$XDG_CACHE_HOME/gradle" {program} --no-daemon test"#);
    scripts.iter().any(|name| root.has(name)).then(|| found(line, None))
}

fn ruby(root: Root) -> Option<Detected> {
    const BUNDLE: &str = r#"BUNDLE_PATH="$XDG_CACHE_HOME/bundle" bundle"#;
    let runner = match () {
        () if !root.has("Gemfile") => return None,
        () if root.has(".rspec") || root.has("spec/spec_helper.rb") => "rspec",
        () if root.has("Rakefile") => "rake test",
        () => return None,
    };
    let locked = root.has("Gemfile.lock") || root.ignores("Gemfile.lock");
    let setup =
        [Some(format!("{BUNDLE} install")), (!locked).then(|| "rm Gemfile.lock".to_owned())];
    Some(found(format!("{BUNDLE} exec {runner}"), Some(in_turn(setup))))
}

fn make(root: Root) -> Option<Detected> {
    let text = ["GNUmakefile", "makefile", "Makefile"].iter().find_map(|name| root.text(name))?;
    let rules = text
        .lines()
        .filter(|line| !line.starts_with(['\t', '#']))
        .filter_map(|line| line.split_once(':'));
    let rules = rules.filter(|(left, right)| {
        !left.contains('=') && !right.trim_start_matches(':').starts_with('=')
    });
    let targets: Vec<_> = rules.flat_map(|(targets, _)| targets.split_whitespace()).collect();
    let target = ["test", "check", "tests"].into_iter().find(|name| targets.contains(name))?;
    Some(found(format!("make {target}"), None))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Empty for none.
    fn detect(files: &[(&str, &str)]) -> [String; 2] {
        let root = tempfile::tempdir().unwrap();
        for (name, content) in files {
            let path = root.path().join(name);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, content).unwrap();
        }
        let found = commands(root.path());
        [found.test_command, found.setup_command].map(Option::unwrap_or_default)
    }

    #[test]
    fn the_lockfile_names_the_package_manager() {
        let package = "\u{feff}{\"scripts\": {\"test\": \"jest\"},\r\n\"devDependencies\": {\"jest\": \"1\"}}";
        for (lockfile, expected) in [
            ("package-lock.json", ["npm test", "npm ci"]),
            ("pnpm-lock.yaml", ["pnpm test", "pnpm install --frozen-lockfile"]),
            ("yarn.lock", ["yarn test", "yarn install --frozen-lockfile"]),
            ("bun.lock", ["bun run test", "bun install --frozen-lockfile"]),
            ("README", ["npm test", "npm install --no-package-lock"]),
        ] {
            let files =
                [("package.json", package), (lockfile, ""), (".gitignore", "node_modules/\r\n")];
            assert_eq!(detect(&files), expected);
        }
        assert!(
            detect(&[("package.json", package)])[1].ends_with("echo '*' > node_modules/.gitignore")
        );
    }

    #[test]
    fn npms_placeholder_is_no_test() {
        let package = (
            "package.json",
            r#"{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}"#,
        );
        assert_eq!(detect(&[package]), ["", ""]);
        assert_eq!(detect(&[package, ("go.mod", "")]), ["go test ./...", ""]);
    }

    #[test]
    fn a_virtual_environment_is_never_committed() {
        let project =
            ("pyproject.toml", "[project]\nname = 'a'\noptional-dependencies.test = ['pytest']");
        let install = ".venv/bin/pip install -q -e '.[test]' pytest";
        assert_eq!(
            detect(&[project, (".gitignore", ".venv\n*.egg-info/")]),
            [
                ".venv/bin/python -m pytest".to_owned(),
                format!("python3 -m venv .venv && {install}")
            ]
        );
        let [_, setup] = detect(&[project]);
        assert!(
            setup.contains("> .venv/.gitignore") && setup.ends_with("src/*.egg-info"),
            "{setup}"
        );
    }

    #[test]
    fn python_runs_as_its_project_does() {
        let case = ("tests/test_a.py", "import unittest\n");
        assert_eq!(detect(&[case]), ["python3 -m unittest discover -s tests", ""]);
        assert_eq!(detect(&[case, ("tests/__init__.py", "")]), ["python3 -m unittest", ""]);
        let plain = ("tests/test_a.py", "def test_a(): pass");
        assert_eq!(detect(&[plain, ("uv.lock", "")])[0], "uv run --no-sync python -m pytest");
        assert_eq!(
            detect(&[plain, ("poetry.lock", "")]),
            ["poetry run python -m pytest", "poetry install"]
        );
        assert_eq!(detect(&[("requirements.txt", "sphinx")]), ["", ""]);
    }

    #[test]
    fn other_ecosystems_are_known_by_their_manifests() {
        for (files, ending) in [
            (&[("Cargo.toml", "[package]")][..], "cargo test"),
            (&[("Cargo.toml", "[workspace]")], "cargo test --workspace"),
            (&[("pom.xml", "")], "/maven/repository\" test"),
            (&[("build.gradle.kts", ""), ("gradlew", "")], "./gradlew --no-daemon test"),
            (&[("Gemfile", ""), (".rspec", "")], "bundle exec rspec"),
            (&[("Makefile", ".PHONY: test\ntest := 1\nall check: a.o\r\n\ttest: x")], "make check"),
        ] {
            let [test, _] = detect(files);
            assert!(test.ends_with(ending), "{test}");
        }
    }
}
