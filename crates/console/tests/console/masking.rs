//! Sensitive values, wherever they can surface.

use statewise::Instance;

use crate::app::{App, CLAIMS, DEAD_LETTERS, page_of, search};
use crate::claims::claim::{Event, Id};
use crate::claims::{CARD, IBAN, comment, fail_messages, open};
use crate::page::Page;

const MASK: &str = "•••••";

/// Every secret of these tests has the word in it. Returns the instance's page.
async fn no_page_tells(app: &App, id: Id) -> Page {
    for path in [CLAIMS, &format!("{CLAIMS}?show=all"), DEAD_LETTERS, &page_of(id)] {
        assert_discreet(&app.get("operator", path).await);
    }
    app.get("operator", &page_of(id)).await
}

fn assert_discreet(page: &Page) {
    let html = page.html.to_lowercase();
    let told = html.find("secret").map(|at| &html[html.floor_char_boundary(at - 80)..]);
    assert_eq!(told.map(|text| text.chars().take(160).collect::<String>()), None);
    assert!(page.has("main"));
}

/// The page of a claim whose row has been edited.
async fn edited(assignments: &str) -> Page {
    let app = App::new().await;
    let id = open(&app.store, "no", "C-1").await;
    app.execute("DELETE FROM statewise_outbox").await;
    app.execute(&format!("UPDATE statewise_instances SET {assignments}")).await;
    no_page_tells(&app, id).await
}

#[tokio::test]
async fn a_sensitive_value_is_masked_wherever_it_was_copied_or_quoted() {
    let app = App::new().await;
    let id = open(&app.store, "no", "C-1").await;
    let charge = app.store.deliver(id, Event::Charge { card: CARD.into(), pin: "42".into() });
    charge.key(CARD).metadata(serde_json::json!({ "card": 1, "note": IBAN })).await.unwrap();
    fail_messages(&app.store, &format!("{CARD:?} and {} were declined", IBAN.to_lowercase())).await;
    // The event that brought the card is then pages back in the timeline.
    for _ in 0..510 {
        comment(&app.store, id, "ping").await;
    }
    app.store.hold(id, "support", format!("check {CARD}")).await.unwrap();

    let page = no_page_tells(&app, id).await;
    for field in ["email", "iban", "pin", "paid_with"] {
        assert_eq!(page.datum(field), MASK, "{field}");
    }
    assert_eq!(page.text("h1 .title"), "C-1");
    assert_eq!(page.text(".letter .detail"), format!("\"{MASK}\" and {MASK} were declined"));
    let earliest = app.get("operator", &format!("{}?before=10", page_of(id))).await;
    assert!(earliest.has("[data-kind=created] .masked"));
    assert_discreet(&earliest);

    let refused = app.post("operator", &page.action("send.Approve").approving("501")).await;
    assert!(refused.text("[role=alert]").contains(&format!("{MASK} may get at most 500")));
    assert_discreet(&refused);

    let discard = page.form(".letter").set("action", "discard").set("reason", "declined");
    let page = app.follow("operator", app.post("operator", &discard).await).await;
    assert!(page.has("[data-kind=discarded] .masked"));
    assert_discreet(&page);
}

#[tokio::test]
async fn a_sensitive_reference_finds_its_instance_but_is_not_shown() {
    let app = App::new().await;
    open(&app.store, "no", "C-1").await;
    let found = app.get("viewer", &search("secret-C-1@example.com")).await;
    assert_discreet(&app.follow("viewer", found).await);
}

#[tokio::test]
async fn a_long_text_is_not_cut_in_the_middle_of_a_secret() {
    let app = App::new().await;
    let id = open(&app.store, "no", "C-1").await;
    comment(&app.store, id, &format!("{}{IBAN}", "x".repeat(1988))).await;
    no_page_tells(&app, id).await;
}

#[tokio::test]
async fn a_former_name_is_masked() {
    let renamed = r#"replace(data, '"iban":"XX99', '"account":"YY11')"#;
    assert_eq!(edited(&format!("data = {renamed}")).await.datum("iban"), MASK);
    let damaged = edited(&format!("data = json_remove({renamed}, '$.limit')")).await;
    assert_eq!(damaged.datum("account"), MASK);
    assert_eq!(damaged.text(".fault"), "`data.limit`: missing field `limit`");
}

#[tokio::test]
async fn an_earlier_revision_may_have_kept_a_secret_under_a_harmless_name() {
    let app = App::new().await;
    let id = open(&app.store, "no", "C-1").await;
    let old = |column: &str, account: &str| {
        let renamed = format!("json_set({column}, '$.label', 'C-1', '$.number', '{account}')");
        format!("SET revision = 1, {column} = json_remove({renamed}, '$.iban')")
    };
    app.execute(&format!("UPDATE statewise_instances {}", old("data", IBAN))).await;
    app.execute(&format!("UPDATE statewise_history {}", old("payload", "older secret"))).await;
    assert!(!app.store.load_any(id).await.unwrap().is_terminal());
    assert_eq!(no_page_tells(&app, id).await.datum("number"), "C-1");
}

#[tokio::test]
async fn a_row_that_does_not_load_says_why_without_quoting_what_may_be_sensitive() {
    let page = edited("data = json_set(data, '$.limit', 'plenty')").await;
    assert!(page.text(".fault").starts_with("`data.limit`: "), "{}", page.text(".fault"));
    assert_eq!(page.datum("limit"), "plenty");

    let page = edited("data = json_set(data, '$.iban', 77)").await;
    assert!(page.text(".fault").starts_with("`data.iban` holds something that this code refuses"));
    assert!(!page.text(".fault").contains("77"));

    let page = edited("data = json_set(data, '$.passport', 'new secret')").await;
    assert_eq!((page.datum("passport"), page.datum("number")), (MASK.into(), "C-1".into()));
    assert!(page.text(".fault").contains("`data.passport`"));

    let page = edited("revision = 3, data = json_set(data, '$.number', 'newly secret')").await;
    assert_eq!(page.text(".fault"), "revision 3 wrote it, and this code has revision 2");

    let page = edited(r#"state = 'Parked', state_data = '{"why": "a secret"}'"#).await;
    assert_eq!(page.datum("why"), MASK);

    for data in [r#""just a secret""#, r#"{"iban": "a cut secret"#, r#"["a listed secret"]"#] {
        assert!(edited(&format!("data = '{data}'")).await.has(".fault"));
    }
}
