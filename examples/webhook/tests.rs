use std::time::Duration;

use axum::body::{Body, to_bytes};
use axum::http::{Method, Request, header};
use serde_json::{Value, json};
use statewise::Store;
use tower::ServiceExt;

use crate::routes::router;

const EVENTS: &str = "/orders/A-1/events";

struct Service(Store);

#[derive(Debug)]
struct Answer {
    status: u16,
    retryable: bool,
    body: Value,
}

impl Service {
    async fn new() -> Self {
        let store = Store::connect("sqlite::memory:").await.unwrap();
        store.migrate().await.unwrap();
        Self(store)
    }

    async fn with_order_submitting() -> Self {
        let service = Self::new().await;
        service.post("/orders", "cart-1", new_order("customer-7")).await;
        service.post(EVENTS, "submit", json!({ "type": "submit_requested" })).await;
        service
    }

    async fn post(&self, path: &str, key: &str, body: Value) -> Answer {
        self.send(Method::POST, path, &[("Idempotency-Key", key)], body).await
    }

    async fn get(&self, path: &str) -> Answer {
        self.send(Method::GET, path, &[], Value::Null).await
    }

    async fn send(&self, method: Method, path: &str, more: &[(&str, &str)], body: Value) -> Answer {
        let mut request = Request::builder().method(method).uri(path);
        for &(name, value) in [("Content-Type", "application/json")].iter().chain(more) {
            request = request.header(name, value);
        }
        let request = request.body(Body::from(body.to_string())).unwrap();
        let (head, body) = router(self.0.clone()).oneshot(request).await.unwrap().into_parts();
        let body = to_bytes(body, usize::MAX).await.unwrap();
        Answer {
            status: head.status.as_u16(),
            retryable: head.headers.contains_key(header::RETRY_AFTER),
            body: serde_json::from_slice(&body).unwrap_or_default(),
        }
    }
}

impl Answer {
    fn outcome(&self) -> (u16, &str) {
        (self.status, self.body["outcome"].as_str().unwrap_or("none"))
    }
}

fn new_order(customer: &str) -> Value {
    let items = json!([{ "sku": "MUG", "quantity": 2, "unit_price": 1250 }]);
    json!({ "number": "A-1", "customer": customer, "currency": "EUR", "items": items })
}

fn accepted() -> Value {
    json!({ "type": "PROVIDER_ACCEPTED", "attempt": 1, "operation_id": "op-1", "region": "eu" })
}

fn fulfilled(tracking_number: &str) -> Value {
    json!({
        "type": "provider_fulfilled",
        "attempt": 1,
        "operation_id": "op-1",
        "tracking_number": tracking_number,
    })
}

#[tokio::test]
async fn an_order_is_created_once() {
    let service = Service::new().await;
    let first = service.post("/orders", "cart-1", new_order("customer-7")).await;
    let again = service.post("/orders", "cart-1", new_order("customer-7")).await;
    assert_eq!((first.status, again.status), (201, 200));
    assert_eq!(first.body, again.body);

    assert_eq!(service.post("/orders", "cart-1", new_order("customer-8")).await.status, 422);
    assert_eq!(service.post("/orders", "cart-2", new_order("customer-7")).await.status, 409);
    let keyless = service.send(Method::POST, "/orders", &[], new_order("customer-7")).await;
    assert_eq!(keyless.status, 400);
}

#[tokio::test]
async fn an_invalid_order_is_not_created() {
    let service = Service::new().await;
    let mut empty = new_order("customer-7");
    empty["items"] = json!([]);
    assert_eq!(service.post("/orders", "cart-1", empty).await.status, 422);
    assert_eq!(service.get("/orders/A-1").await.status, 404);
}

#[tokio::test]
async fn each_outcome_has_its_status() {
    let service = Service::with_order_submitting().await;
    let (published, retry) =
        (json!({ "type": "RequestPublished" }), json!({ "type": "RetryRequested" }));
    let story = [
        ("evt-2", fulfilled("T-9"), (202, "deferred")),
        ("evt-1", accepted(), (200, "applied")),
        ("evt-1", accepted(), (200, "duplicate")),
        ("evt-3", published, (200, "ignored")),
        ("evt-4", retry, (409, "rejected")),
        ("evt-5", fulfilled("T-10"), (202, "escalated")),
    ];
    for (key, event, expected) in story {
        assert_eq!(service.post(EVENTS, key, event).await.outcome(), expected);
    }
    let read = service.get("/orders/A-1").await;
    assert_eq!(read.body["order"]["state"], "Fulfilled");
    assert_eq!(read.body["timeline"].as_array().unwrap().last().unwrap()["kind"], "escalated");
}

#[tokio::test]
async fn a_webhook_for_an_unknown_operation_can_be_sent_again() {
    let service = Service::with_order_submitting().await;
    let early = service.post("/operations/op-1/events", "evt-2", fulfilled("T-9")).await;
    assert_eq!((early.status, early.retryable), (404, true));

    service.post(EVENTS, "evt-1", accepted()).await;
    let again = service.post("/operations/op-1/events", "evt-2", fulfilled("T-9")).await;
    assert_eq!(again.outcome(), (200, "applied"));
}

#[tokio::test]
async fn an_event_for_an_earlier_version_fails_its_precondition() {
    let service = Service::with_order_submitting().await;
    for (version, expected) in [("0", 412), ("soon", 400), ("\"1\"", 200)] {
        let cancel = json!({ "type": "cancel_requested" });
        let answer = service.send(Method::POST, EVENTS, &[("If-Match", version)], cancel).await;
        assert_eq!(answer.status, expected);
    }
}

#[tokio::test]
async fn a_bad_event_is_told_what_is_wrong() {
    let service = Service::with_order_submitting().await;
    let long_key = "k".repeat(2000);
    let cases = [
        ("evt-1", json!({ "type": "shipped" }), 400, "ProviderFulfilled"),
        ("evt-1", json!({ "type": "provider_accepted", "attempt": 1 }), 400, "operation_id"),
        (&long_key, accepted(), 400, "limit"),
        ("submit", accepted(), 422, "another payload"),
    ];
    for (key, event, status, mention) in cases {
        let answer = service.post(EVENTS, key, event).await;
        assert_eq!((answer.status, answer.retryable), (status, false));
        assert!(answer.body["error"].as_str().unwrap().contains(mention), "{answer:?}");
    }
}

#[tokio::test]
async fn a_busy_database_asks_the_sender_to_come_back() {
    let Service(store) = Service::with_order_submitting().await;
    let _only_connection = store.pool::<sqlx::Sqlite>().unwrap().acquire().await.unwrap();
    let service = Service(store.with_timeout(Duration::from_millis(50)));
    let answer = service.post(EVENTS, "evt-1", accepted()).await;
    assert_eq!((answer.status, answer.retryable), (503, true));
}

#[tokio::test]
async fn a_fault_of_ours_is_not_explained_to_the_caller() {
    let unmigrated = Service(Store::connect("sqlite::memory:").await.unwrap());
    let answer = unmigrated.get("/orders/A-1").await;
    assert_eq!((answer.status, answer.body), (500, json!({ "error": "the order store failed" })));
}
