//! A release of several images.

mod found;
mod promote;
mod verify;

const WEBHOOK: &str = "companions: [image: HOST/webhook]";
