use serde_json::{Value, json};
use tempfile::TempDir;
use wield_catalog::{Catalog, install_built_in, own, relist};
use wield_home::Home;

fn recipe(id: &str, task: &str, keywords: &str) -> Value {
    let mut recipe: Value =
        serde_json::from_str(include_str!("../../../recipes/gitea/search-issues.json")).unwrap();
    let site = id.split('/').next();
    recipe["site"] = json!({"id": site, "name": site, "instance": true});
    (recipe["id"], recipe["task"], recipe["description"]) = (json!(id), json!(task), json!(""));
    recipe["keywords"] = keywords.split_whitespace().collect();
    recipe
}

fn catalog() -> (Catalog, TempDir) {
    let recipes = [
        recipe(
            "gitea/search-issues",
            "Search the issues of all your repositories",
            "tickets suche fehler",
        ),
        recipe("gitea/list-notifications", "List your unread notifications", "inbox"),
        recipe(
            "bahn.de/search-connections",
            "Search train connections between two stations",
            "fahrplan",
        ),
        recipe("market/search-items", "Search items by keyword and maximum price", "artikel möbel"),
        recipe("post/track", "Eine Sendung verfolgen", "tracking"),
    ]
    .map(|recipe| recipe.to_string());
    let folder = tempfile::tempdir().unwrap();
    let home = Home::at(&folder.path().join("home")).unwrap();
    let lock = home.lock().unwrap();
    let key = home.signing_key(&lock).unwrap();
    install_built_in(&home, &key, &recipes.each_ref().map(String::as_str), &[], &lock).unwrap();
    std::fs::create_dir(folder.path().join("mine")).unwrap();
    let mut catalog = Catalog::new(home, key, Some(folder.path().join("mine")));
    catalog.refresh();
    (catalog, folder)
}

#[test]
fn sentences_in_both_languages_find_their_recipe() {
    let (mut catalog, _folder) = catalog();
    for (query, expected) in [
        ("search my gitea issues", "gitea/search-issues"),
        ("Durchsuche meine Tickets nach Tomaten", "gitea/search-issues"),
        ("Fehlersuche", "gitea/search-issues"),
        ("serach isues", "gitea/search-issues"),
        ("Habe ich neue Benachrichtigungen in Gitea?", "gitea/list-notifications"),
        ("train from Berlin to Munich tomorrow", "bahn.de/search-connections"),
        ("Zug nach München morgen", "bahn.de/search-connections"),
        ("Zugverbindung nach Köln", "bahn.de/search-connections"),
        ("Moebel", "market/search-items"),
        ("MO\u{308}BEL", "market/search-items"),
        ("where is my parcel?", "post/track"),
    ] {
        let found = catalog.find(query, 3, &[]).ids;
        assert_eq!(found.first().map(|id| id.as_str()), Some(expected), "{query}");
    }
}

#[test]
fn a_query_that_fits_nothing_finds_nothing() {
    let (mut catalog, _folder) = catalog();
    for query in ["", "  ?! ", "the of my", "bake sourdough bread", "🍅\0", &"ä".repeat(10_000)]
    {
        assert_eq!(catalog.find(query, 3, &[]).ids, [], "{query}");
    }
}

#[test]
fn a_match_is_clear_only_when_it_leads_the_other_sites() {
    let (mut catalog, _folder) = catalog();
    assert!(catalog.find("search my gitea issues", 1, &[]).is_clear);
    assert!(!catalog.find("search", 1, &[]).is_clear);
    assert!(!catalog.find("my inbox", 1, &[]).is_clear);
    assert!(!catalog.find("search tickets or items", 1, &[]).is_clear);
}

#[test]
fn an_unsigned_file_stands_in_for_its_id_while_it_exists() {
    let (mut catalog, folder) = catalog();
    let put = |name: &str, version: u32| {
        let mut mine = recipe("post/track", "Follow a letter", "");
        mine["version"] = json!(version);
        std::fs::write(folder.path().join("mine").join(name), mine.to_string()).unwrap();
    };
    put("a.json", 2);
    put("b.JSON", 3);
    catalog.refresh();
    let loaded = catalog.load("post/track").unwrap();
    assert_eq!((loaded.recipe.version.get(), loaded.unsigned_file.is_some()), (3, true));
    assert_eq!(catalog.find("letter", 9, &[]).ids.len(), 1);
    assert!(catalog.problems()[0].file.ends_with("a.json") && catalog.problems().len() == 1);

    std::fs::remove_dir_all(folder.path().join("mine")).unwrap();
    catalog.refresh();
    assert_eq!(catalog.load("post/track").unwrap().unsigned_file, None);
    assert_eq!(catalog.find("letter", 9, &[]).ids, []);
    assert!(catalog.problems()[0].message.contains("WIELD_RECIPES_DIR"));
}

#[test]
fn an_own_recipe_outlasts_an_upgrade_of_the_built_in_one_with_its_id() {
    let (mut catalog, folder) = catalog();
    let home = Home::at(&folder.path().join("home")).unwrap();
    let lock = home.lock().unwrap();
    let key = home.signing_key(&lock).unwrap();
    let versioned = |version: u32, task| {
        let mut recipe = recipe("post/track", task, "tracking");
        recipe["version"] = version.into();
        recipe.to_string()
    };
    for text in [versioned(9, "Mine"), versioned(10, "Mine, mended")] {
        let recipe = wield_recipe::Recipe::parse(&text).unwrap();
        own::save(&home, &key, (&recipe, &text), &"a note", &lock).unwrap();
    }
    let upgraded = versioned(10, "Built in");
    install_built_in(&home, &key, &[&upgraded], &[], &lock).unwrap();
    catalog.refresh();
    let loaded = catalog.load("post/track").unwrap();
    assert_eq!((loaded.recipe.task.as_str(), loaded.is_own), ("Mine, mended", true));
    assert_eq!(own::note(&home, &loaded.recipe).unwrap(), Some("a note".to_owned()));

    own::remove(&home, &loaded.recipe.id, &lock).unwrap();
    relist(&home, &key, &lock).unwrap();
    catalog.refresh();
    assert_eq!(catalog.load("post/track").unwrap().recipe.task, "Built in");
}
