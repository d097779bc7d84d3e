//! A release of several images.

mod promote;
mod verify;

const WEBHOOK: &str = "companions: [image: HOST/webhook]";
