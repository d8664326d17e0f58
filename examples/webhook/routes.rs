//! What the service does with each request.

use axum::extract::{Path, State};
use axum::http::{HeaderMap, StatusCode};
use axum::routing::{get, post};
use axum::{Json, Router};
use serde::Deserialize;
use serde_json::{Value, json};
use statewise::order::{self, AnyOrder, Currency, Data, Event, LineItems, Order};
use statewise::{Creation, Reference, Store};

use crate::replies::{self, Problem};

type Reply = Result<(StatusCode, Json<Value>), Problem>;

pub fn router(store: Store) -> Router {
    Router::new()
        .route("/orders", post(create))
        .route("/orders/{number}", get(read))
        .route("/orders/{number}/events", post(event_for_order))
        .route("/operations/{operation_id}/events", post(event_for_operation))
        .with_state(store)
}

#[derive(Deserialize)]
struct NewOrder {
    number: String,
    customer: String,
    currency: Currency,
    items: LineItems,
}

async fn create(
    State(store): State<Store>,
    headers: HeaderMap,
    Json(NewOrder { number, customer, currency, items }): Json<NewOrder>,
) -> Reply {
    let key = header(&headers, "Idempotency-Key")?;
    let key = key.ok_or_else(|| Problem::bad_request("an Idempotency-Key header is required"))?;
    let data = Data { number, customer, currency, items, attempts: 0, stock_reserved: false };
    let creation = store.create(Order::new(data), key).await?;
    let status = match creation {
        Creation::New(_) => StatusCode::CREATED,
        Creation::Existing(_) => StatusCode::OK,
    };
    Ok((status, Json(replies::order(&creation.into_any()))))
}

async fn read(State(store): State<Store>, Path(number): Path<String>) -> Reply {
    let order = store.find(order::by_number(number)).await?;
    let timeline = store.timeline(order.id()).await?;
    Ok((StatusCode::OK, Json(json!({ "order": replies::order(&order), "timeline": timeline }))))
}

async fn event_for_order(
    State(store): State<Store>,
    Path(number): Path<String>,
    headers: HeaderMap,
    body: String,
) -> Reply {
    deliver(&store, order::by_number(number), &headers, &body).await
}

/// A provider's later webhooks carry its own id for the work, not our number.
async fn event_for_operation(
    State(store): State<Store>,
    Path(operation_id): Path<String>,
    headers: HeaderMap,
    body: String,
) -> Reply {
    deliver(&store, order::by_operation_id(operation_id), &headers, &body).await
}

async fn deliver(store: &Store, to: Reference<AnyOrder>, headers: &HeaderMap, body: &str) -> Reply {
    let event = Event::from_json(body).map_err(Problem::bad_request)?;
    let mut delivery = store.deliver(to, event).actor("webhook");
    if let Some(key) = header(headers, "Idempotency-Key")? {
        delivery = delivery.key(key);
    }
    if let Some(version) = header(headers, "If-Match")? {
        let version = version.trim_matches('"').parse();
        let not_a_version = |_| Problem::bad_request("If-Match must be the order's version");
        delivery = delivery.version(version.map_err(not_a_version)?);
    }
    let outcome = delivery.await?;
    let body = json!({
        "outcome": outcome.kind(),
        "detail": outcome.to_string(),
        "order": replies::order(outcome.instance()),
    });
    Ok((replies::status_of(&outcome), Json(body)))
}

fn header<'h>(headers: &'h HeaderMap, name: &str) -> Result<Option<&'h str>, Problem> {
    let text = headers.get(name).map(|value| value.to_str()).transpose();
    text.map_err(|_| Problem::bad_request(format_args!("{name} must be ASCII")))
}
