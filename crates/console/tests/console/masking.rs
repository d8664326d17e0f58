//! Sensitive values, wherever they can surface.

use serde_json::{Value, json};
use statewise::Instance;

use crate::app::{App, CLAIMS, DEAD_LETTERS, page_of, search};
use crate::claims::claim::{Claim, Data, Event, Id};
use crate::claims::{CARD, IBAN, comment, data, fail_messages, open};
use crate::database::Database;
use crate::page::Page;

on_both_databases![
    a_sensitive_value_is_masked_wherever_it_was_copied_or_quoted,
    a_sensitive_reference_finds_its_instance_but_is_not_shown,
    a_long_text_is_not_cut_in_the_middle_of_a_secret,
    a_former_name_is_masked,
    a_sensitive_value_is_masked_however_it_was_respelled_or_cut,
    an_earlier_revision_may_have_kept_a_secret_under_a_harmless_name,
    a_row_that_does_not_load_says_why_without_quoting_what_may_be_sensitive,
];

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

/// A claim's data as JSON, with some fields set and those that are null left out.
fn data_with(changes: Value) -> String {
    let Value::Object(mut fields) = json!(data("no", "C-1")) else { unreachable!() };
    let Value::Object(changes) = changes else { unreachable!() };
    fields.extend(changes);
    fields.retain(|_, value| !value.is_null());
    Value::Object(fields).to_string()
}

/// The page of a new claim whose row has been edited.
async fn edited(app: &App, assignments: &str) -> Page {
    let id = open(&app.store, &Id::generate().to_string(), "C-1").await;
    app.db.execute("DELETE FROM statewise_outbox").await;
    let row = app.db.literal(id);
    app.db.execute(&format!("UPDATE statewise_instances SET {assignments} WHERE id = {row}")).await;
    no_page_tells(app, id).await
}

async fn with_data(app: &App, changes: Value) -> Page {
    edited(app, &format!("data = '{}'", data_with(changes))).await
}

async fn a_sensitive_value_is_masked_wherever_it_was_copied_or_quoted(db: Database) {
    let app = App::on(db);
    let id = open(&app.store, "no", "C-1").await;
    let charge = app.store.deliver(id, Event::Charge { card: CARD.into(), pin: "42".into() });
    charge.key(CARD).metadata(json!({ "card": 1, "note": IBAN })).await.unwrap();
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

async fn a_sensitive_reference_finds_its_instance_but_is_not_shown(db: Database) {
    let app = App::on(db);
    open(&app.store, "no", "C-1").await;
    let found = app.get("viewer", &search("secret-C-1@example.com")).await;
    assert_discreet(&app.follow("viewer", found).await);
}

async fn a_long_text_is_not_cut_in_the_middle_of_a_secret(db: Database) {
    let app = App::on(db);
    let id = open(&app.store, "no", "C-1").await;
    comment(&app.store, id, &format!("{}{IBAN}", "x".repeat(1988))).await;
    no_page_tells(&app, id).await;
}

async fn a_former_name_is_masked(db: Database) {
    let app = App::on(db);
    let renamed = with_data(&app, json!({ "iban": null, "account": "YY11-SECRET" })).await;
    assert_eq!(renamed.datum("iban"), MASK);
    let damaged = json!({ "iban": null, "account": "YY11-SECRET", "limit": null });
    let damaged = with_data(&app, damaged).await;
    assert_eq!(damaged.datum("account"), MASK);
    assert_eq!(damaged.text(".fault"), "`data.limit`: missing field `limit`");
}

async fn an_earlier_revision_may_have_kept_a_secret_under_a_harmless_name(db: Database) {
    let app = App::on(db);
    let id = open(&app.store, "no", "C-1").await;
    let old = |column: &str, account: &str| {
        let renamed = data_with(json!({ "label": "C-1", "number": account, "iban": null }));
        format!("SET revision = 1, {column} = '{renamed}'")
    };
    app.db.execute(&format!("UPDATE statewise_instances {}", old("data", IBAN))).await;
    app.db.execute(&format!("UPDATE statewise_history {}", old("payload", "older secret"))).await;
    assert!(!app.store.load_any(id).await.unwrap().is_terminal());
    assert_eq!(no_page_tells(&app, id).await.datum("number"), "C-1");
}

async fn a_row_that_does_not_load_says_why_without_quoting_what_may_be_sensitive(db: Database) {
    let app = App::on(db);
    let page = with_data(&app, json!({ "limit": "plenty" })).await;
    assert!(page.text(".fault").starts_with("`data.limit`: "), "{}", page.text(".fault"));
    assert_eq!(page.datum("limit"), "plenty");

    let page = with_data(&app, json!({ "iban": 77 })).await;
    assert!(page.text(".fault").starts_with("`data.iban` holds something that this code refuses"));
    assert!(!page.text(".fault").contains("77"));

    let page = with_data(&app, json!({ "passport": "new secret" })).await;
    assert_eq!((page.datum("passport"), page.datum("number")), (MASK.into(), "C-1".into()));
    assert!(page.text(".fault").contains("`data.passport`"));

    let newer = data_with(json!({ "number": "newly secret" }));
    let page = edited(&app, &format!("revision = 3, data = '{newer}'")).await;
    assert_eq!(page.text(".fault"), "revision 3 wrote it, and this code has revision 2");

    let page = edited(&app, r#"state = 'Parked', state_data = '{"why": "a secret"}'"#).await;
    assert_eq!(page.datum("why"), MASK);

    // PostgreSQL's column takes nothing but JSON.
    let cut = (!app.db.is_postgres()).then_some(r#"{"iban": "a cut secret"#);
    for data in [r#""just a secret""#, r#"["a listed secret"]"#].into_iter().chain(cut) {
        assert!(edited(&app, &format!("data = '{data}'")).await.has(".fault"));
    }
}

async fn a_sensitive_value_is_masked_however_it_was_respelled_or_cut(db: Database) {
    let app = App::on(db);
    let (iban, email) = ("NO93 8601 1117 947".into(), "søren.straße@example.com".into());
    let claim = Claim::new(Data { email, iban, ..data("no", "C-1") });
    let id = app.store.save(claim).await.unwrap().id();
    let texts = [
        ("paid to no9386011117947.", "paid to #."),
        ("NO93-8601-1117-947 é", "# é"),
        ("account 8601.11.17947 is closed", "account # is closed"),
        ("NO938601…", "#…"),
        ("to SØREN.STRASSE@EXAMPLE.COM", "to #"),
        ("GET /?to=s%C3%B8ren.stra%C3%9Fe%40example.com failed", "GET /?to=# failed"),
        ("order 8601 for example.com", "order 8601 for example.com"),
    ];
    for (text, shown) in texts {
        comment(&app.store, id, text).await;
        let page = app.get("viewer", &page_of(id)).await;
        assert_eq!(page.text(".timeline > li:first-child dd"), shown.replace('#', MASK));
    }
}
