include!("../../readme/parcel.rs");

fn main() {
    let packed = parcel::Parcel::new(parcel::Data { address: "1 Quay Road".into() });
    packed.deliver();
}
