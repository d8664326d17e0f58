use statewise::Store;

use crate::replay::play;
use crate::{Result, story};

const SAMPLE: &str = include_str!("events.jsonl");

async fn store() -> Store {
    let store = Store::connect("sqlite::memory:").await.unwrap();
    store.migrate().await.unwrap();
    store
}

async fn played(store: &Store, file: impl AsRef<[u8]>) -> Result<String> {
    let mut out = Vec::new();
    play(store, file.as_ref(), &mut out).await?;
    Ok(String::from_utf8(out)?)
}

#[tokio::test]
async fn the_story_can_be_told_again_on_the_same_database() {
    let store = store().await;
    for _ in 0..3 {
        let mut out = Vec::new();
        story(&store, &mut out).await.unwrap();
        let told = String::from_utf8(out).unwrap();
        let turns = [
            "cannot be cancelled: stock is reserved",
            "The shop submits too late",
            "Requests to the provider: 0",
            "deferred in Submitting",
            "duplicate: the first was applied",
            "was stuck in Submitting for 6 minutes",
            "Submitted -> Fulfilled, by \"reconciler\"",
            "received 2, accepted 1",
            "accepted each request once",
        ];
        for turn in turns {
            assert!(told.contains(turn), "no {turn:?} in:\n{told}");
        }
        // The next run also finds orders that are not its own.
        played(&store, r#"{"type": "SubmitRequested"}"#).await.unwrap();
    }
}

#[tokio::test]
async fn the_sample_shows_every_outcome() {
    let expected = "\
A-1  SubmitRequested    applied: Created -> Submitting
A-1  ProviderFulfilled  deferred in Submitting
A-1  ProviderAccepted   applied: Submitting -> Submitted, then on to Fulfilled
A-1  ProviderAccepted   duplicate: the first was applied
A-1  RequestPublished   ignored in Fulfilled
A-1  CancelRequested    rejected: CancelRequested is not allowed in Fulfilled
A-2  SubmitRequested    applied: Created -> Submitting
A-2  CancelRequested    applied: Submitting -> Cancelled
A-2  ProviderAccepted   escalated in Cancelled, and held
";
    let store = store().await;
    assert_eq!(played(&store, SAMPLE).await.unwrap(), expected);
    assert_eq!(played(&store, SAMPLE).await.unwrap().matches("duplicate").count(), 8);
}

#[tokio::test]
async fn a_file_from_another_editor_plays_the_same() {
    let untidy = format!("\u{feff}{}", SAMPLE.replace('\n', " \r\n\r\n\t"));
    let untidy = untidy.replace(r#""order": "A-2""#, r#""Order": " A-2""#).replace("key", "KEY");
    let expected = played(&store().await, SAMPLE).await.unwrap();
    assert_eq!(played(&store().await, untidy).await.unwrap(), expected);
}

#[tokio::test]
async fn each_bad_line_is_named_and_nothing_is_played() {
    let bad: [(&[u8], &str); 5] = [
        (br#"{"type": "Shipped"}"#, "the known ones are StockReserved"),
        (br#"{"type": "ProviderAccepted", "attempt": "1"}"#, "event.attempt"),
        (br#"{"type": "SubmitRequested", "key": 7}"#, "key: invalid type"),
        (br#"{"type": "SubmitRequested""#, "EOF"),
        (b"{\"type\": \"caf\xe9\"}", "UTF-8"),
    ];
    let file = [SAMPLE.as_bytes(), &bad.map(|(line, _)| line).join(&b'\n')].join(&b'\n');
    let store = store().await;
    let error = played(&store, file).await.unwrap_err().to_string();
    assert_eq!(error.lines().count(), bad.len());
    for ((number, (_, cause)), line) in (11..).zip(bad).zip(error.lines()) {
        assert!(line.starts_with(&format!("line {number}: ")) && line.contains(cause), "{line}");
    }
    assert_eq!(store.counts::<statewise::order::AnyOrder>().await.unwrap().total(), 0);
}

#[tokio::test]
async fn a_file_that_is_not_json_lines_says_what_it_is() {
    for (file, cause) in [("\r\n", "no events"), ("[\n  {}\n]", "JSON array")] {
        assert!(played(&store().await, file).await.unwrap_err().to_string().contains(cause));
    }
}
