//! statewise and its peers, each storing the same events, each with a pool of ten connections.

pub mod by_hand;
pub mod dbos;
pub mod es_entity;
pub mod postgres_es;
pub mod statewise;

use ::statewise::Uuid;

use crate::measure::{Trial, callers, deal};
use crate::parcel::STEPS;

/// Something that stores parcels.
pub trait Contender: Clone + Send + Sync + 'static {
    fn create(&self) -> impl Future<Output = Uuid> + Send;

    /// Loads a parcel, applies event `step`, and commits.
    fn deliver(&self, id: Uuid, step: usize) -> impl Future<Output = ()> + Send;

    /// How many events are stored whole.
    fn stored(&self) -> impl Future<Output = usize> + Send;
}

/// Delivers each event of fresh parcels. A caller goes through all of its parcels before it
/// returns to the first, and no history is long, which would slow the peers that replay it.
pub fn delivering(contender: &impl Contender, count: usize) -> Trial<'_> {
    Box::new(move |events| {
        Box::pin(async move {
            let ids = create(contender, (events / STEPS).max(count)).await;
            let (before, events) = (contender.stored().await, ids.len() * STEPS);
            let passes = |ids: Vec<Uuid>| {
                (0..STEPS).flat_map(|step| ids.iter().map(move |&id| (id, step))).collect()
            };
            let ours = contender.clone();
            let sample =
                callers(deal(ids, count).into_iter().map(passes).collect(), move |(id, step)| {
                    let ours = ours.clone();
                    async move { ours.deliver(id, step).await }
                });
            let sample = sample.await;
            assert_eq!(contender.stored().await - before, events, "a counted write is missing");
            sample
        })
    })
}

pub async fn create(contender: &impl Contender, count: usize) -> Vec<Uuid> {
    use futures_util::StreamExt;

    futures_util::stream::iter(0..count).map(|_| contender.create()).buffered(256).collect().await
}
