//! Which servers to trust: the system's roots and the user's.

use std::path::PathBuf;
use std::sync::Arc;

use rustls::client::WebPkiServerVerifier;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};

use crate::fault::{Fault, Result};

pub type Roots = Vec<CertificateDer<'static>>;

#[expect(
    deprecated,
    reason = "ring lacks post-quantum key exchange, but builds with nothing more than a C compiler"
)]
pub fn crypto() -> rustls::crypto::CryptoProvider {
    rustls::crypto::ring::default_provider()
}

pub fn read(files: &[PathBuf]) -> Result<Roots> {
    let mut roots = Vec::new();
    for file in files {
        let refuse =
            |why: String| Fault::unknown(why).about(format!("--ca-file {}", file.display()));
        let found =
            CertificateDer::pem_file_iter(file).and_then(Iterator::collect::<Result<Roots, _>>);
        match found.map_err(|error| refuse(error.to_string()))? {
            none if none.is_empty() => return Err(refuse("it holds no PEM certificate".into())),
            found => roots.extend(found),
        }
    }
    Ok(roots)
}

pub fn config(extra: &Roots, with_system_roots: bool) -> Result<ClientConfig> {
    let mut trusted = extra.clone();
    if with_system_roots {
        trusted.extend(rustls_native_certs::load_native_certs().certs);
    }
    let mut store = RootCertStore::empty();
    store.add_parsable_certificates(trusted.iter().cloned());
    let (store, provider) = (Arc::new(store), Arc::new(crypto()));
    let builder = ClientConfig::builder_with_provider(provider.clone())
        .with_safe_default_protocol_versions()
        .map_err(|error| Fault::unknown(format!("cannot set up TLS: {error}")))?;
    let mut config =
        match WebPkiServerVerifier::builder_with_provider(store.clone(), provider).build() {
            Ok(usual) => builder
                .dangerous()
                .with_custom_certificate_verifier(Arc::new(Verifier { usual, trusted })),
            Err(_) => builder.with_root_certificates(store),
        }
        .with_no_client_auth();
    config.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
    Ok(config)
}

/// The usual rules, plus one that Docker has: a server may present a trusted certificate itself even though it is
/// marked as an authority, which is what `openssl req -x509` makes.
#[derive(Debug)]
struct Verifier {
    usual: Arc<WebPkiServerVerifier>,
    trusted: Roots,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        match self
            .usual
            .verify_server_cert(certificate, intermediates, name, ocsp, now)
        {
            // The dates are checked before this error can arise; the name is not.
            Err(error)
                if format!("{error:?}").contains("CaUsedAsEndEntity")
                    && self.trusted.contains(certificate) =>
            {
                rustls::client::verify_server_name(
                    &ParsedCertificate::try_from(certificate)?,
                    name,
                )?;
                Ok(ServerCertVerified::assertion())
            }
            verdict => verdict,
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.usual
            .verify_tls12_signature(message, certificate, signature)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.usual
            .verify_tls13_signature(message, certificate, signature)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.usual.supported_verify_schemes()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn authority(name: &str, last_year: i32) -> CertificateDer<'static> {
        let mut params = rcgen::CertificateParams::new([name.to_owned()]).unwrap();
        params.is_ca = rcgen::IsCa::Ca(rcgen::BasicConstraints::Unconstrained);
        params.not_after = rcgen::date_time_ymd(last_year, 1, 1);
        params
            .self_signed(&rcgen::KeyPair::generate().unwrap())
            .unwrap()
            .der()
            .clone()
    }

    #[test]
    fn a_trusted_authority_may_serve_under_its_own_name_until_it_expires() {
        let (good, expired, stranger) = (
            authority("a", 2999),
            authority("a", 2001),
            authority("a", 2999),
        );
        let trusted = vec![good.clone(), expired.clone()];
        let mut store = RootCertStore::empty();
        store.add_parsable_certificates(trusted.clone());
        let provider = Arc::new(crypto());
        let usual = WebPkiServerVerifier::builder_with_provider(store.into(), provider)
            .build()
            .unwrap();
        let verifier = Verifier { usual, trusted };
        let accepts = |certificate, name: &str| {
            verifier
                .verify_server_cert(
                    certificate,
                    &[],
                    &name.try_into().unwrap(),
                    &[],
                    UnixTime::now(),
                )
                .is_ok()
        };
        assert!(accepts(&good, "a"));
        assert!(!accepts(&good, "b") && !accepts(&expired, "a") && !accepts(&stranger, "a"));
    }
}
