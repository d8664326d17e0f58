use super::*;

#[test]
fn the_story_runs() {
    main().unwrap();
}

#[tokio::test]
async fn bad_records_are_reported_and_go_in_once_repaired() {
    let (store, pool) = database().await.unwrap();
    let first = import::import(&store, &pool, 0).await.unwrap();
    let refused: Vec<_> = first.refused.iter().map(|(it, _)| it.id().as_u128()).collect();
    assert_eq!((first.adopted, refused), (5, vec![6, 7, 8]));
    assert_eq!(store.list::<Rma<Submitted>>().await.unwrap().items.len(), 3);
    let submitted = store.find(rma::by_number("R-1")).await.unwrap();
    assert!(store.outbox(submitted.id()).await.unwrap().is_empty(), "no label is sent twice");

    repair(&pool).await.unwrap();
    let second = import::import(&store, &pool, 0).await.unwrap();
    assert_eq!((second.adopted, second.existing, second.refused.len()), (3, 5, 0));
    assert_eq!(store.find(rma::by_refund_id("re-7")).await.unwrap().data().number, "R-7");
}

#[tokio::test]
async fn the_own_table_refuses_a_stale_write_and_a_damaged_row() {
    let (_store, pool) = database().await.unwrap();
    let new = Rma::new(Data { number: "R-9".into(), cents: 900 }).submit();
    let id = new.id();
    own_table::insert(&pool, new).await.unwrap();
    let load = async || own_table::load::<Rma<Submitted>>(&pool, id).await;
    let (first, second) = (load().await.unwrap(), load().await.unwrap());
    own_table::update(&pool, first.close()).await.unwrap();
    assert!(own_table::update(&pool, second.refund("re-9".into())).await.is_err());
    assert_eq!(own_table::load::<AnyRma>(&pool, id).await.unwrap().state_name(), "Closed");

    sqlx::raw_sql("UPDATE own_returns SET status = 'Refunded'").execute(&pool).await.unwrap();
    let error = own_table::load::<AnyRma>(&pool, id).await.unwrap_err();
    assert!(error.to_string().contains("state.refund_id"), "{error}");
}
