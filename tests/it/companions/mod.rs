//! A release of several images.

mod audit;
mod found;
mod promote;
mod verify;

const WEBHOOK: &str = "companions: [image: HOST/webhook]";
