//! Lists every file under `assets/`, so that adding one needs no other edit.

use std::{
    env, fs, io,
    path::{Path, PathBuf},
};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=assets");
    let mut names = Vec::new();
    collect(Path::new("assets"), &mut names)?;
    names.sort();
    let entries: String = names.iter().map(|name| format!("asset!({name:?}),\n")).collect();
    let out = PathBuf::from(env::var_os("OUT_DIR").ok_or(io::ErrorKind::NotFound)?);
    fs::write(out.join("assets.rs"), format!("&[\n{entries}]"))
}

fn collect(folder: &Path, names: &mut Vec<String>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            collect(&path, names)?;
        } else if let Ok(name) = path.strip_prefix("assets") {
            names.push(name.to_string_lossy().into_owned());
        }
    }
    Ok(())
}
