//! What `gate knowledge` says to a person.

use super::*;

#[test]
fn an_empty_list_says_whether_its_options_are_the_cause() {
    let world = World::connected();
    world.gate(&["knowledge"]).ok().says("no active memory");
    remember(&world, json!({ "text": "Tea is free." }));
    world.gate(&["knowledge", "list", "--pinned"]).ok().says("fits those options");
}

#[test]
fn advice_names_flags_to_a_person_and_fields_to_a_program() {
    let world = World::connected();
    let unreasoned = ["knowledge", "add", "Use Vite.", "--kind", "decision"];
    world.gate(&unreasoned).exits(1).says("`--reason`");
    person(&world, &unreasoned[1..]).exits(1).says("`reason`");
    world.gate(&["knowledge", "add", "Tea is free.", "--source", "no.rs"]).ok().says("`--source`");
}

#[test]
fn publishing_takes_the_folder_first_and_counts_memories() {
    let world = World::connected();
    world.gate(&["knowledge", "publish", "--help"]).ok().says("<FOLDER> <IDS|");
    remember(&world, json!({ "text": "Tea is free." }));
    let folder = world.repo.beside("team");
    let published = world.gate(&["knowledge", "publish", folder.to_str().unwrap(), "--all"]);
    published.ok().says("1 memory and 0 docs");
}
