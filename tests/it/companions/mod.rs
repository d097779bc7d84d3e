//! A release of several images.

mod verify;

const WEBHOOK: &str = "companions: [image: HOST/webhook]";
