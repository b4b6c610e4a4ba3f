//! The folders that absolute Python imports start from. The source does not show `sys.path`, so
//! these are the folders that Python, installers and test runners put on it.

use rustc_hash::FxHashSet;

use super::files::Files;
use crate::paths;

pub(super) const PROJECT_FILES: [&str; 3] = ["pyproject.toml", "setup.cfg", "setup.py"];

/// Settings of `pyproject.toml` that name source folders. `*` is each item of a list.
const ROOT_SETTINGS: [&str; 8] = [
    "setuptools.package-dir.",
    "setuptools.packages.find.where.*",
    "poetry.packages.*.from",
    "pdm.build.package-dir",
    "maturin.python-source",
    "uv.build-backend.module-root",
    "pytest.ini_options.pythonpath.*",
    "pytest.pythonpath.*",
];

pub(super) struct Roots {
    /// Each project's folder, with the source folders that it declares.
    projects: Vec<(String, Vec<String>)>,
    standard_library: FxHashSet<&'static str>,
}

impl Roots {
    pub fn new(files: &Files) -> Self {
        let mut projects = Vec::new();
        for &file in PROJECT_FILES.iter().flat_map(|name| files.named(name)) {
            let folder = paths::parent(files.path(file));
            let declared = match paths::extension(files.path(file)) {
                "toml" => files.text(file).and_then(|text| pyproject_roots(&text)),
                "cfg" => files.text(file).map(|text| setup_cfg_roots(&text)),
                // A module of a package may be called `setup.py` too.
                _ if is_package(files, folder) => continue,
                _ => None,
            };
            let declared = declared.iter().flatten().map(String::as_str);
            let roots = declared.chain(["src", "."]).filter_map(|it| paths::follow(folder, it));
            let roots = roots.filter(|root| files.folder(root).is_some()).collect();
            projects.push((folder.to_owned(), roots));
        }
        Self { projects, standard_library: STANDARD_LIBRARY.split(' ').collect() }
    }

    pub fn is_standard(&self, module: &str) -> bool {
        self.standard_library.contains(module)
    }

    /// The roots around a file, in the order to search them.
    pub fn around<'f>(&'f self, files: &'f Files, path: &'f str) -> Vec<&'f str> {
        let (mut roots, mut in_packages) = (Vec::new(), Vec::new());
        for folder in paths::ancestors(path) {
            let declared = self.projects.iter().filter(|(project, _)| project == folder);
            let declared: Vec<_> = declared.flat_map(|(_, roots)| roots).collect();
            if !is_package(files, folder) {
                let is_inner = paths::ancestors(folder).any(|outer| is_package(files, outer));
                if is_inner && declared.is_empty() { &mut in_packages } else { &mut roots }
                    .push(folder);
                let sources = ["src", "lib"].map(|name| files.folder(&paths::join(folder, name)));
                roots.extend(sources.into_iter().flatten().filter(|it| !is_package(files, it)));
            }
            roots.extend(declared.into_iter().map(String::as_str));
        }
        roots.extend(in_packages);
        roots
    }

    /// The roots of every project in the repository.
    pub fn of_projects(&self) -> impl Iterator<Item = &str> {
        self.projects.iter().flat_map(|(_, roots)| roots).map(String::as_str)
    }
}

/// The repository's own folder has no name, so it is never a package.
pub(super) fn is_package(files: &Files, folder: &str) -> bool {
    let has = |name| files.id(&paths::join(folder, name)).is_some();
    !folder.is_empty() && (has("__init__.py") || has("__init__.pyi"))
}

fn pyproject_roots(text: &str) -> Option<Vec<String>> {
    let document: toml::Table = text.parse().ok()?;
    let tool = document.get("tool")?;
    let setting = |keys: &str| {
        keys.split('.').fold(vec![tool], |values, key| {
            let inner = values.into_iter().flat_map(|value| match (key, value.as_array()) {
                ("*", Some(items)) => items.iter().collect(),
                ("*", None) => vec![value],
                _ => Vec::from_iter(value.get(key)),
            });
            inner.collect()
        })
    };
    let folders = ROOT_SETTINGS.into_iter().flat_map(setting).filter_map(toml::Value::as_str);
    let packages = setting("hatch.build.targets.wheel.packages.*").into_iter();
    let package_folders = packages.filter_map(toml::Value::as_str).map(paths::parent);
    Some(folders.chain(package_folders).map(str::to_owned).collect())
}

/// Reads `where = src`, and the `= src` of `package_dir`.
fn setup_cfg_roots(text: &str) -> Vec<String> {
    let root = |line: &str| {
        let (key, value) = line.split_once('=')?;
        let value = match key.trim() {
            "" | "where" => value,
            "package_dir" => value.trim().strip_prefix('=')?,
            _ => return None,
        };
        Some(value.trim().to_owned())
    };
    text.lines().filter_map(root).collect()
}

const STANDARD_LIBRARY: &str = "\
    abc aifc annotationlib antigravity argparse array ast asynchat asyncio asyncore atexit \
    audioop base64 bdb binascii bisect builtins bz2 cProfile calendar cgi cgitb chunk cmath cmd \
    code codecs codeop collections colorsys compileall compression concurrent configparser \
    contextlib contextvars copy copyreg crypt csv ctypes curses dataclasses datetime dbm decimal \
    difflib dis distutils doctest email encodings ensurepip enum errno faulthandler fcntl \
    filecmp fileinput fnmatch fractions ftplib functools gc genericpath getopt getpass gettext \
    glob graphlib grp gzip hashlib heapq hmac html http idlelib imaplib imghdr imp importlib \
    inspect io ipaddress itertools json keyword lib2to3 linecache locale logging lzma mailbox \
    mailcap marshal math mimetypes mmap modulefinder msilib msvcrt multiprocessing netrc nis \
    nntplib nt ntpath nturl2path numbers opcode operator optparse os ossaudiodev pathlib pdb \
    pickle pickletools pipes pkgutil platform plistlib poplib posix posixpath pprint profile \
    pstats pty pwd py_compile pyclbr pydoc pydoc_data pyexpat queue quopri random re readline \
    reprlib resource rlcompleter runpy sched secrets select selectors shelve shlex shutil signal \
    site smtpd smtplib sndhdr socket socketserver spwd sqlite3 sre_compile sre_constants \
    sre_parse ssl stat statistics string stringprep struct subprocess sunau symtable sys \
    sysconfig syslog tabnanny tarfile telnetlib tempfile termios textwrap this threading time \
    timeit tkinter token tokenize tomllib trace traceback tracemalloc tty turtle turtledemo \
    types typing unicodedata unittest urllib uu uuid venv warnings wave weakref webbrowser \
    winreg winsound wsgiref xdrlib xml xmlrpc zipapp zipfile zipimport zlib zoneinfo";
