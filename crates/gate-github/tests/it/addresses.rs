//! Remotes' URLs, and the API's.

use gate_github::{GithubError, Origin, Settings};

#[test]
fn every_form_of_remote_names_its_repository() {
    for (url, host) in [
        ("git@github.com:acme/shop.git", "github.com"),
        ("github.com:acme/shop", "github.com"),
        ("org-12@GitHub.com:/acme/shop.git/", "github.com"),
        ("ssh://git@ssh.github.com:443/acme/shop.git", "ssh.github.com"),
        ("git+ssh://git@github.com/acme/shop", "github.com"),
        ("git://github.com/acme/shop.git", "github.com"),
        (" https://github.com/acme/shop/\r\n", "github.com"),
        ("https://ada:p@ss:word@git.example.com:8443/acme/shop.git", "git.example.com"),
        ("work:acme/shop.git", "work"),
    ] {
        let expected = Origin { host: host.into(), owner: "acme".into(), repo: "shop".into() };
        assert_eq!(url.parse(), Ok(expected), "{url}");
    }
    let dotted: Origin = "git@github.com:a_b/a.github.io.git".parse().unwrap();
    assert_eq!(dotted.to_string(), "a_b/a.github.io");
}

#[test]
fn what_names_no_repository_is_refused_without_being_quoted() {
    for url in [
        "",
        "/srv/git/shop.git",
        "../a:b/shop",
        "file:///acme/shop",
        "https://github.com/acme",
        "https://github.com/acme/..",
        "https://github.com/acme/sh%2Fop",
        "https://example.com/group/subgroup/shop.git",
        "https://ada:pass/word@github.com/acme/shop",
        "ada:password@github.com:acme/shop",
    ] {
        assert_eq!(url.parse::<Origin>(), Err(GithubError::BadOrigin), "{url}");
    }
}

#[test]
fn an_api_serves_only_its_own_hosts() {
    let serves = |api: &str, host: &str| {
        let settings = Settings::new(api, "t").unwrap().serving("other, Work");
        settings.require_serves(&format!("git@{host}:acme/shop").parse().unwrap()).is_ok()
    };
    for host in ["github.com", "ssh.github.com", "work"] {
        assert!(serves("https://api.github.com", host), "{host}");
    }
    for host in ["example.com", "notgithub.com", "github.com.example.com"] {
        assert!(!serves("https://api.github.com", host), "{host}");
    }
    assert!(serves("https://api.acme.ghe.com", "acme.ghe.com"));
    assert!(serves("https://git.example.com/api/v3/", "git.example.com"));
    assert!(!serves("https://git.example.com/api/v3", "github.com"));
}

#[test]
fn an_api_that_would_expose_the_token_is_refused() {
    for api in [
        "http://git.example.com/api/v3",
        "https://ada:password@git.example.com",
        "https://git.example.com?a=b",
        "https://git.example.com:99999",
        "git.example.com",
    ] {
        assert!(matches!(Settings::new(api, "t").err(), Some(GithubError::BadApi(_))), "{api}");
    }
    assert!(Settings::new("http://[::1]:8080", "t").is_ok());
    assert_eq!(Settings::new("https://example.com", "a\nb").err(), Some(GithubError::BadToken));
}
