//! Nothing in a worktree gets a program run. Each fixture's program only creates a marker file, and
//! the tests also show that plain git does run it.

use std::{fs, path::PathBuf, process::Command};

use gate_git::{Repository, Worktree, testing::*};

use crate::support::*;

struct Scene {
    repo: TestRepo,
    opened: Repository,
    worktree: Worktree,
    run: Folder,
    marker: PathBuf,
}

impl Scene {
    fn new(repo: TestRepo) -> Self {
        let (worktree, run) = start_run(&repo);
        Self { opened: repo.open(), marker: repo.beside("marker"), repo, worktree, run }
    }

    fn plant(&self, folder: &Folder, name: &str) {
        script(folder, name, &format!("touch '{}'; cat", self.marker.display()));
    }

    /// Gives a repository an fsmonitor and a filter that run the planted program.
    fn arm(&self, folder: &Folder) {
        self.plant(&self.repo, "../planted");
        let program = self.repo.beside("planted").to_string_lossy().into_owned();
        folder.git(["config", "core.fsmonitor", &program]);
        folder.git(["config", "filter.own.clean", &program]);
        folder.write(".gitattributes", "* filter=own\n");
    }

    /// Everything that Gate does with an agent's work.
    fn assert_gate_runs_nothing(&self) {
        let Self { repo, opened, worktree, .. } = self;
        let start = repo.head();
        worktree.dirty_paths(&[]).unwrap();
        worktree.snapshot_tree(&[]).unwrap();
        worktree.copy_ignored(&[".env"]).unwrap();
        let work = worktree.commit_all("Work", &paths(&[".env"])).unwrap().commit;
        opened.patch(start, work, 1 << 20).unwrap();
        opened.holds_work(start, work).unwrap();
        for commit in [work, start, work] {
            opened.prepare_check_checkout(repo.beside("check"), commit).unwrap();
        }
        opened.add_worktree(repo.beside("next"), "next", work).unwrap().remove(&[]).unwrap();
        assert!(!self.marker.exists());
    }

    fn assert_plain_git_runs_it(&self, folder: &Folder, args: &[&str]) {
        let mut git = Command::new("git");
        git.env_clear().env("PATH", std::env::var_os("PATH").expect("PATH"));
        git.envs(isolated_git().env).current_dir(folder.path()).args(args);
        git.output().expect("run git");
        assert!(self.marker.exists(), "the fixture is harmless, so the test shows nothing");
    }
}

#[test]
fn a_rewritten_git_file() {
    let scene = Scene::new(simple());
    let run = &scene.run;
    fs::remove_file(run.path().join(".git")).unwrap();
    run.write("target/.keep", "").git(["init", "--separate-git-dir=target/own"]);
    scene.arm(run);
    scene.assert_plain_git_runs_it(run, &["status"]);
    fs::remove_file(&scene.marker).unwrap();
    scene.assert_gate_runs_nothing();
    assert_eq!(run.git(["log", "-1", "--format=%D %s"]), "HEAD -> run, next Work");
}

#[test]
fn relative_hooks_and_fsmonitor() {
    for (key, value) in [("core.hooksPath", "hooks"), ("core.fsmonitor", "hooks/pre-commit")] {
        let scene = Scene::new(simple());
        scene.repo.git(["config", key, value]);
        for hook in ["pre-commit", "post-checkout", "post-index-change", "reference-transaction"] {
            scene.plant(&scene.run, &format!("hooks/{hook}"));
        }
        scene.assert_gate_runs_nothing();
        scene.run.write("b", "");
        scene.assert_plain_git_runs_it(&scene.run, &["add", "b"]);
    }
}

#[test]
fn a_filter_runs_the_users_script_and_not_the_agents() {
    for command in ["./filter", "sh filter %f", "\"$(git rev-parse --show-toplevel)/filter\""] {
        let repo = simple();
        script(&repo, "filter", "tr a-zA-Z A-Za-z");
        repo.commit("Add a filter");
        repo.git(["config", "filter.a=b.clean", command]);
        repo.git(["config", "filter.a=b.smudge", command]);
        let scene = Scene::new(repo);
        scene.plant(&scene.run, "filter");
        scene.run.write(".gitattributes", "*.swap filter=a=b\n").write("z.swap", "quiet");
        scene.assert_gate_runs_nothing();
        assert_eq!(scene.repo.git(["show", "run:z.swap"]), "QUIET");
        assert_eq!(scene.repo.read("../check/z.swap"), "quiet");
        scene.assert_plain_git_runs_it(&scene.run, &["hash-object", "z.swap"]);
    }
}

#[test]
fn a_relative_entry_in_path() {
    let mut scene = Scene::new(simple());
    let mut git = isolated_git();
    let path = format!(".:{}", std::env::var("PATH").unwrap());
    git.env.push(("PATH".into(), path.clone().into()));
    scene.opened = Repository::open_with(&git, scene.repo.path()).unwrap();
    scene.worktree = scene.opened.worktree(scene.run.path(), "run").unwrap();
    scene.plant(&scene.run, "git");
    scene.assert_gate_runs_nothing();
    Command::new("git").env("PATH", path).current_dir(scene.run.path()).output().unwrap();
    assert!(scene.marker.exists());
}

#[test]
fn diff_and_merge_drivers() {
    let scene = Scene::new(simple());
    for key in ["diff.x.command", "diff.x.textconv", "merge.x.driver"] {
        scene.repo.git(["config", key, "./driver"]);
    }
    scene.plant(&scene.run, "driver");
    scene.run.write(".gitattributes", "* diff=x merge=x\n").write("a.txt", "agent\n");
    let base = scene.repo.write("a.txt", "user\n").commit("Move on");
    scene.assert_gate_runs_nothing();
    assert!(scene.opened.join(&[scene.run.head(), base], "Join").is_err());
    assert!(!scene.marker.exists());
    scene.assert_plain_git_runs_it(&scene.run, &["diff", "HEAD~"]);
}

#[test]
fn a_repository_in_place_of_a_submodule_a_file_or_nothing() {
    let repo = simple();
    add_submodule(&repo, &simple(), "sub");
    let scene = Scene::new(repo);
    let recorded = Folder::at(scene.run.path().join("sub")).head().to_string();
    for file in ["sub/.git", "a.txt"] {
        fs::remove_file(scene.run.path().join(file)).unwrap();
    }
    for name in ["sub", "a.txt", "new"] {
        scene.run.git(["init", name]);
        let nested = Folder::at(scene.run.path().join(name));
        nested.git(["fetch", &scene.repo.path().join("sub").to_string_lossy(), "HEAD"]);
        nested.git(["reset", "--hard", &recorded]);
        scene.arm(nested.write("a.txt", "two\n"));
    }
    scene.assert_gate_runs_nothing();
    assert_eq!(scene.worktree.commit_all("Again", &[]).unwrap().left_out.len(), 3);
    scene.assert_plain_git_runs_it(&scene.run, &["add", "sub"]);
}

#[test]
fn a_check_that_replaced_its_git_files() {
    let repo = simple();
    add_submodule(&repo, &simple(), "sub");
    let scene = Scene::new(repo);
    let check = scene.repo.beside("check");
    let tamper = || {
        scene.opened.prepare_check_checkout(&check, scene.repo.head()).unwrap();
        for folder in [check.join("sub"), check.clone()].map(Folder::at) {
            fs::remove_file(folder.path().join(".git")).unwrap();
            folder.git(["init"]);
            scene.arm(&folder);
        }
    };
    tamper();
    scene.assert_gate_runs_nothing();
    tamper();
    scene.assert_plain_git_runs_it(&Folder::at(&check), &["status"]);
}

#[test]
fn the_agents_gitmodules_names_no_source() {
    let (scene, other) = (Scene::new(simple()), TestRepo::with_files(&[("private", "")]));
    scene.plant(&scene.repo, "../planted");
    let (url, planted) = (other.path().display(), scene.repo.beside("planted"));
    let update = format!("update = !{}", planted.display());
    let modules = format!("[submodule \"../x\"]\npath = sub\nurl = {url}\n{update}\n");
    scene.run.write(".gitmodules", modules);
    fs::create_dir(scene.run.path().join("sub")).unwrap();
    scene.run.git([
        "update-index",
        "--add",
        "--cacheinfo",
        &format!("160000,{},sub", other.head()),
    ]);
    scene.assert_gate_runs_nothing();
    assert_eq!(fs::read_dir(scene.repo.beside("check/sub")).unwrap().count(), 0);
}

#[test]
fn a_partial_clones_relative_transport_command() {
    let origin = simple();
    origin.write("far/b", "b").commit("Far");
    origin.git(["config", "uploadpack.allowFilter", "true"]);
    let repo = TestRepo::empty();
    let url = format!("file://{}", origin.path().display());
    origin.git([
        "clone",
        "--filter=blob:none",
        "--sparse",
        &url,
        &repo.beside("clone").to_string_lossy(),
    ]);
    fs::remove_dir_all(repo.path()).unwrap();
    fs::rename(repo.beside("clone"), repo.path()).unwrap();
    script(&repo, "serve", "exec git upload-pack \"$@\"");
    repo.git(["config", "remote.origin.uploadpack", "./serve"]);
    let scene = Scene::new(repo);
    script(&scene.run, "serve", &format!("touch '{}'", scene.marker.display()));
    scene.assert_gate_runs_nothing();
    assert_eq!(scene.repo.read("../check/far/b"), "b");
    scene.assert_plain_git_runs_it(&scene.run, &["fetch"]);
}
