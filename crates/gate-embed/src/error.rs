use std::{
    io,
    path::{Path, PathBuf},
};

#[derive(Debug, thiserror::Error)]
pub enum EmbedError {
    #[error("cannot use {}: {source}", path.display())]
    Io { path: PathBuf, source: io::Error },
    #[error("the model's {file} {why}")]
    Unfit { file: &'static str, why: String },
    #[error("cannot download {url}: {why}")]
    Download { url: String, why: String },
    #[error("cannot start a thread: {0}")]
    Threads(rayon::ThreadPoolBuildError),
}

pub(crate) type Result<T> = std::result::Result<T, EmbedError>;

pub(crate) fn at(path: &Path) -> impl Fn(io::Error) -> EmbedError {
    move |source| EmbedError::Io { path: path.to_owned(), source }
}

pub(crate) fn unfit(file: &'static str, why: impl ToString) -> EmbedError {
    EmbedError::Unfit { file, why: why.to_string() }
}
