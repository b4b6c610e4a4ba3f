//! Puts a model's files in a folder, whole or not at all.

use std::{
    fs::{self, File},
    io::{self, Read, Write},
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::{
    EmbedError, Hub, Model,
    encoder::CONFIG,
    error::{Result, at, unfit},
    hub,
    tokens::VOCABULARY,
    weights::WEIGHTS,
};

const FILES: [&str; 3] = [CONFIG, VOCABULARY, WEIGHTS];
const RECORD: &str = "installed.json";
const MAX_FILE_BYTES: u64 = 1 << 30;

/// One revision of a model on the hub.
pub struct Release<'a> {
    pub name: &'a str,
    pub revision: &'a str,
    /// Of its config, vocabulary and weights.
    pub sha256: [&'a str; 3],
    /// Of all three.
    pub bytes: u64,
}

pub const DEFAULT_MODEL: Release = Release {
    name: "sentence-transformers/all-MiniLM-L6-v2",
    revision: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    sha256: [
        "953f9c0d463486b10a6871cc2fd59f223b2c70184f49815e7efbcab5d8908b41",
        "07eced375cec144d27c900241f3e339478dec958f92fddbc551f295c992038a3",
        "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db",
    ],
    bytes: 91_100_496,
};

pub enum Source<'a> {
    Hub(&'a Hub, &'a Release<'a>),
    Folder(&'a Path),
}

/// What was put in a folder.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Installed {
    pub name: String,
    sha256: [String; 3],
}

impl Installed {
    pub fn in_folder(folder: &Path) -> Result<Option<Self>> {
        let path = folder.join(RECORD);
        match fs::read(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            read => serde_json::from_slice(&read.map_err(at(&path))?)
                .map_err(|_| unfit(RECORD, "is damaged")),
        }
    }

    pub fn is_default(&self) -> bool {
        self.sha256 == DEFAULT_MODEL.sha256
    }

    /// Differs between models, and is fit for a file's name.
    pub fn id(&self) -> String {
        hex::encode(&Sha256::digest(self.sha256.concat())[..8])
    }

    /// Reads every byte.
    pub fn verify(&self, folder: &Path) -> Result<()> {
        for (file, expected) in FILES.into_iter().zip(&self.sha256) {
            let path = folder.join(file);
            let opened = File::open(&path).map_err(at(&path))?;
            if hash(opened, at(&path), |_| Ok(()))? != *expected {
                return Err(unfit(file, "has changed since it was added"));
            }
        }
        Ok(())
    }
}

impl Source<'_> {
    /// A model that is in `folder` stays until the new one has proved to work. `progress` hears how
    /// many bytes have come. Only one process may do this at a time.
    pub fn install(&self, folder: &Path, mut progress: impl FnMut(u64)) -> Result<Installed> {
        let (staged, mut bytes) = (staging(folder), 0);
        let installed = self.stage(&staged, |more| {
            bytes += more;
            progress(bytes);
        });
        let moved = installed.and_then(|installed| {
            clear(folder)?;
            fs::rename(&staged, folder).map_err(at(folder)).map(|()| installed)
        });
        clear(&staged)?;
        moved
    }

    fn stage(&self, staged: &Path, mut progress: impl FnMut(u64)) -> Result<Installed> {
        clear(staged)?;
        fs::create_dir_all(staged).map_err(at(staged))?;
        let mut sha256 = <[String; 3]>::default();
        for (position, name) in FILES.into_iter().enumerate() {
            let path = staged.join(name);
            let mut copy = File::create(&path).map_err(at(&path))?;
            sha256[position] = self.read(position, |bytes| {
                progress(bytes.len() as u64);
                copy.write_all(bytes).map_err(at(&path))
            })?;
            copy.sync_all().map_err(at(&path))?;
        }
        Model::open(staged)?.embed(&["It works.".to_owned()], 1)?;
        let name = match self {
            Self::Hub(_, release) => release.name.to_owned(),
            Self::Folder(_) if sha256 == DEFAULT_MODEL.sha256 => DEFAULT_MODEL.name.to_owned(),
            Self::Folder(folder) => folder.display().to_string(),
        };
        let (installed, path) = (Installed { name, sha256 }, staged.join(RECORD));
        let record = serde_json::to_vec(&installed).map_err(io::Error::from);
        record.and_then(|record| fs::write(&path, record)).map_err(at(&path))?;
        Ok(installed)
    }

    /// Hands over one of [`FILES`] piece by piece, and gives its hash.
    fn read(&self, position: usize, take: impl FnMut(&[u8]) -> Result<()>) -> Result<String> {
        let name = FILES[position];
        match self {
            Self::Folder(folder) => {
                let path = folder.join(name);
                let found = fs::metadata(&path).map_err(at(&path))?;
                if !found.is_file() || found.len() > MAX_FILE_BYTES {
                    return Err(unfit(name, "must be a file of at most 1 GiB"));
                }
                hash(File::open(&path).map_err(at(&path))?, at(&path), take)
            }
            Self::Hub(hub, release) => {
                let url = hub.url(release, name);
                let body = hub::get(&url)?.take(release.bytes);
                match hash(body, |error| hub::failure(&url, error), take)? {
                    found if found == release.sha256[position] => Ok(found),
                    _ => Err(hub::failure(&url, "its SHA-256 is not the one that Gate expects")),
                }
            }
        }
    }
}

/// Deletes the model, and what an install that was stopped has left.
pub fn uninstall(folder: &Path) -> Result<()> {
    clear(folder).and(clear(&staging(folder)))
}

fn staging(folder: &Path) -> PathBuf {
    folder.with_extension("new")
}

fn hash(
    mut from: impl Read,
    explain: impl Fn(io::Error) -> EmbedError,
    mut take: impl FnMut(&[u8]) -> Result<()>,
) -> Result<String> {
    let (mut hasher, mut piece) = (Sha256::new(), Vec::new());
    while from.by_ref().take(1 << 18).read_to_end(&mut piece).map_err(&explain)? > 0 {
        hasher.update(&piece);
        take(&piece)?;
        piece.clear();
    }
    Ok(hex::encode(hasher.finalize()))
}

fn clear(folder: &Path) -> Result<()> {
    match fs::remove_dir_all(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        removed => removed.map_err(at(folder)),
    }
}

#[cfg(test)]
#[allow(clippy::unwrap_used)]
mod tests {
    use std::{io::BufRead, net::TcpListener};

    use super::*;
    use crate::testing::write_model;

    /// Serves the folder as revision `r` of `a/b`, through a redirect as the hub does.
    fn hub_of(folder: PathBuf) -> Hub {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let endpoint = format!("http://{}", listener.local_addr().unwrap());
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let lines = io::BufReader::new(&stream).lines().map(|line| line.unwrap());
                let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
                let path = head[0].split(' ').nth(1).unwrap();
                let stored = path.strip_prefix("/stored/").map(|it| fs::read(folder.join(it)));
                let (status, body) = match (path.strip_prefix("/a/b/resolve/r/"), stored) {
                    (Some(file), _) => (format!("302 Found\r\nLocation: /stored/{file}"), vec![]),
                    (_, Some(Ok(body))) => ("200 OK".to_owned(), body),
                    _ => ("404 Not Found".to_owned(), vec![]),
                };
                let length = body.len();
                let head = format!(
                    "HTTP/1.1 {status}\r\nContent-Length: {length}\r\nConnection: close\r\n\r\n"
                );
                stream.write_all(&[head.as_bytes(), &body].concat()).unwrap();
            }
        });
        Hub { endpoint }
    }

    #[test]
    fn a_download_takes_the_place_of_a_model_only_if_it_is_what_was_pinned() {
        let scratch = tempfile::tempdir().unwrap();
        let [served, copied, folder] =
            ["served", "copied", "model"].map(|it| scratch.path().join(it));
        write_model(&served, &["car van"], 0.0).unwrap();
        let pinned = Source::Folder(&served).install(&copied, drop).unwrap();
        let sha256 = pinned.sha256.each_ref().map(String::as_str);
        let release = Release { name: "a/b", revision: "r", sha256, bytes: 1 << 20 };
        let hub = hub_of(served.clone());
        let download = || Source::Hub(&hub, &release).install(&folder, drop);
        let installed = download().unwrap();
        assert_eq!((&*installed.name, installed.id()), ("a/b", pinned.id()));

        write_model(&served, &["car van"], 0.5).unwrap();
        assert!(download().unwrap_err().to_string().contains("safetensors: its SHA-256"));
        fs::remove_file(served.join(VOCABULARY)).unwrap();
        assert!(download().unwrap_err().to_string().contains("404"));
        assert!(!folder.with_extension("new").exists());
        assert_eq!(Installed::in_folder(&folder).unwrap().as_ref(), Some(&installed));
        installed.verify(&folder).unwrap();

        fs::write(folder.join(VOCABULARY), "[UNK]").unwrap();
        assert!(installed.verify(&folder).unwrap_err().to_string().contains("has changed"));

        fs::create_dir(staging(&folder)).unwrap();
        uninstall(&folder).unwrap();
        assert!(!folder.exists() && !staging(&folder).exists());
    }
}
