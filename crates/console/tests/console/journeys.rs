//! What support staff and operators do, in a real browser. What it adds to the other tests does
//! not depend on the database.

use axum::Router;
use axum::response::Html;
use axum::routing::get;
use fantoccini::key::Key;

use crate::app::{App, CLAIMS, DEAD_LETTERS, OVERVIEW, eventually, page_of, search};
use crate::browser::{Browser, serve};
use crate::claims::{HOSTILE, comment, fail_messages, hostile, open};
use crate::database::Database;

#[tokio::test]
#[ignore = "needs Chromium, which scripts/test provides"]
async fn an_operator_finds_a_claim_and_approves_it_by_keyboard_alone() {
    let app = App::on(Database::sqlite().await);
    let id = open(&app.store, "no", "C-1").await;
    let browser = Browser::signed_in(&app, "operator").await;
    let (tab, enter) = (Key::Tab.to_string(), Key::Enter.to_string());

    browser.press("/").await;
    browser.leave(browser.press(&format!("  c-1 {enter}"))).await;
    let sentence = browser.text("h1").await;
    assert!(sentence.starts_with("C-1 has been in Open since "), "{sentence}");
    assert!(sentence.ends_with("19:02; next: Charge or Approve"), "{sentence}");
    assert_eq!(browser.text("#zone").await, "Australia/Darwin");

    eventually("the first action has the focus", async || {
        browser.press(&tab).await;
        browser.text("summary:focus").await.starts_with("Approve").then_some(())
    })
    .await;
    for keys in [&enter, &tab, "501", &tab, "007", &tab, "Express", &tab, "Y", &tab, &tab] {
        browser.press(keys).await;
    }
    browser.leave(browser.press(&format!("asked by phone{enter}"))).await;
    assert!(browser.text("[role=alert]").await.contains("may get at most 500"));

    comment(&app.store, id, "meanwhile").await;
    browser.fill("[name='event.amount']", "500").await;
    browser.leave(browser.press(&enter)).await;
    assert!(browser.text("[role=alert]").await.contains("has changed since your page was drawn"));

    browser.leave(browser.click("[open] button")).await;
    assert!(browser.text("h1").await.starts_with("C-1 ended in Approved at "));
    let latest = browser.text(".timeline > li:first-child").await;
    assert!(latest.contains("operator") && latest.contains("asked by phone"), "{latest}");
}

#[tokio::test]
#[ignore = "needs Chromium, which scripts/test provides"]
async fn an_outage_shows_on_the_overview_and_is_cleared_up_from_there() {
    let app = App::on(Database::sqlite().await);
    let browser = Browser::signed_in(&app, "operator").await;
    for number in ["C-1", "C-2", "C-3"] {
        open(&app.store, "no", number).await;
    }
    fail_messages(&app.store, "down").await;

    let total = "[data-workflow=claim] a.bad";
    eventually("the overview has caught up by itself", async || {
        (browser.text(total).await == "Dead letters\n3").then_some(())
    })
    .await;
    browser.click("#live").await;
    browser.leave(browser.click(total)).await;
    browser.click("#tick-all").await;
    browser.click("[aria-label='Acknowledge of C-3']").await;
    browser.fill("[name=reason]", "it is up again").await;
    browser.leave(browser.click("[value=retry]")).await;
    assert_eq!(browser.text("[role=status]").await, "Queued 2 dead letters again.");

    browser.leave(browser.click("a.title")).await;
    browser.fill(".letter [name=reason]", "sent by post").await;
    browser.leave(browser.click("[value=discard]")).await;
    for (action, done) in [("hold", "The hold is in place."), ("release", "The hold is resolved.")]
    {
        browser.click(&format!("[data-action={action}] summary")).await;
        browser.fill("[open] [name=reason]", "checking").await;
        browser.leave(browser.click("[open] button")).await;
        assert_eq!(browser.text("[role=status]").await, done);
    }
    browser.open(DEAD_LETTERS).await;
    assert_eq!(browser.text(".empty h2").await, "No dead letters");
}

#[tokio::test]
#[ignore = "needs Chromium, which scripts/test provides"]
async fn hostile_text_is_only_text_and_fits_a_narrow_screen() {
    let app = App::on(Database::sqlite().await);
    let id = hostile(&app.store).await;
    open(&app.store, "no", HOSTILE).await;
    let browser = Browser::signed_in(&app, "hostile").await;
    browser.client.set_window_size(400, 900).await.unwrap();
    let assert_harmless = async |page: &str| {
        assert!(browser.text("body").await.contains(&HOSTILE[..70]), "{page}");
        assert_eq!(
            browser.run("return document.querySelector('.pwned')").await,
            serde_json::Value::Null
        );
        assert_eq!(browser.violations().await, 0, "{page}");
        let overflow = "const { scrollWidth, clientWidth } = document.documentElement;
                        return clientWidth < 720 ? scrollWidth - clientWidth : 'not narrow'";
        assert_eq!(browser.run(overflow).await, 0, "{page}");
    };

    for path in [OVERVIEW, CLAIMS, DEAD_LETTERS, &search(HOSTILE), &page_of(id)] {
        browser.open(path).await;
        assert_harmless(path).await;
    }
    browser.click("[data-action='send.Approve'] summary").await;
    for field in ["event.amount", "event.code", "event.speed", "event.reason", "reason"] {
        browser.fill(&format!("[open] [name='{field}']"), HOSTILE).await;
    }
    browser.click("[open] option[value=true]").await;
    browser.leave(browser.click("[open] button")).await;
    assert!(browser.text("[role=alert]").await.contains("Check “Amount”"));
    assert_harmless("the refused form").await;

    // Had anything got through, the policy would have stopped it.
    browser.run("document.body.insertAdjacentHTML('beforeend', '<p style=\"color: red\">')").await;
    eventually("the policy objects", async || (browser.violations().await == 1).then_some(()))
        .await;
}

#[tokio::test]
#[ignore = "needs Chromium, which scripts/test provides"]
async fn neither_another_site_nor_a_lapsed_permission_gets_an_action_through() {
    let app = App::on(Database::sqlite().await);
    let id = open(&app.store, "no", "C-1").await;
    let browser = Browser::signed_in(&app, "operator").await;

    // Cookies take no notice of ports, so this form does arrive with the operator's.
    let form = format!(
        "<form method=post action={}{}><input name=action value=hold><input name=seen value=0>\
         <input name=reason value=forged><button>Go</button></form>",
        browser.origin,
        page_of(id)
    );
    let other_site = serve(Router::new().route("/", get(Html(form)))).await;
    browser.client.goto(&other_site).await.unwrap();
    browser.leave(browser.click("button")).await;
    assert!(browser.text("body").await.contains("came from another site"));

    browser.open(&page_of(id)).await;
    browser.click("[data-action=hold] summary").await;
    browser.fill("[open] [name=reason]", "checking").await;
    browser.sign_in("viewer").await;
    browser.leave(browser.click("[open] button")).await;
    assert_eq!(browser.text("h1").await, "You may look at this, but not act");

    browser.sign_in("stranger").await;
    browser.open(&page_of(id)).await;
    assert_eq!(browser.text("h1").await, "You have no access to this console");
    assert_eq!(app.store.status(id).await.unwrap().hold, None);
}
