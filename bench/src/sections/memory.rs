//! Transitions in memory, against hand-written typestate that records the same events and messages.

use std::hint::black_box;
use std::marker::PhantomData;
use std::time::Instant;

use statewise::Uuid;

use crate::measure::{Effort, Sample, Trial, compare};
use crate::parcel::{
    self, Collected, Created, Data, Delivered, Event, Message, PLACE, Packed, STEPS, Sorted,
};
use crate::report;

#[allow(dead_code, reason = "a real one would be saved")]
struct ByHand<S> {
    id: Uuid,
    version: u64,
    data: Data,
    events: Vec<Event>,
    messages: Vec<Message>,
    state: PhantomData<S>,
}

pub async fn run(effort: Effort) {
    let ours = timed(|id, data| {
        let parcel = black_box(parcel::Parcel::with_id(id.into(), data));
        let parcel = black_box(parcel.pack(PLACE.into()));
        let parcel = black_box(parcel.collect(PLACE.into()));
        let parcel = black_box(parcel.sort(PLACE.into()));
        black_box(parcel.deliver(PLACE.into()));
    });
    let theirs = timed(|id, data| {
        let (events, messages, state) = (Vec::new(), Vec::new(), PhantomData::<Created>);
        let parcel = black_box(ByHand { id, version: 0, data, events, messages, state });
        let parcel: ByHand<Packed> =
            black_box(parcel.step(PLACE.into(), |place| Event::Pack { place }));
        let parcel: ByHand<Collected> =
            black_box(parcel.step(PLACE.into(), |place| Event::Collect { place }));
        let parcel: ByHand<Sorted> =
            black_box(parcel.step(PLACE.into(), |place| Event::Sort { place }));
        black_box(parcel.step::<Delivered>(PLACE.into(), |place| Event::Deliver { place }));
    });
    let samples = compare(effort, &[ours, theirs]).await;
    let time = |sample: Sample| format!("{:.0} ns", 1e9 / sample.rate / STEPS as f64);
    report::header(&["a transition in statewise", "by hand", "ratio of times"]);
    let ratio = report::judged(samples[1].rate / samples[0].rate, (1.2, 1.0));
    report::row(&[time(samples[0]), time(samples[1]), ratio]);
}

fn timed(life: fn(Uuid, Data)) -> Trial<'static> {
    Box::new(move |lives| {
        let id = Uuid::now_v7();
        let (data, start) = (parcel::data(id), Instant::now());
        (0..lives).for_each(|_| life(id, data.clone()));
        Box::pin(std::future::ready(Sample::throughput(lives, start.elapsed())))
    })
}

impl<S> ByHand<S> {
    fn step<Next>(self, place: String, event: impl FnOnce(String) -> Event) -> ByHand<Next> {
        let Self { id, version, mut data, mut events, mut messages, .. } = self;
        data.scans += 1;
        messages.push(Message::Notify { number: data.number.clone(), place: place.clone() });
        events.push(event(place));
        ByHand { id, version: version + 1, data, events, messages, state: PhantomData }
    }
}
