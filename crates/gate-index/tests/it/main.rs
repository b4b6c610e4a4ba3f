mod extract;
mod imports;
mod incremental;
mod limits;
mod references;
mod repository;
mod select;
