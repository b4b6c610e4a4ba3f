mod addresses;
mod client;
