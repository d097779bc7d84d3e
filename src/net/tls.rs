//! Which servers to trust: the system's roots and the user's.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustls::client::WebPkiServerVerifier;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme,
};

use crate::fault::{Fault, Result};

pub type Certificates = Vec<CertificateDer<'static>>;

#[expect(
    deprecated,
    reason = "ring lacks post-quantum key exchange, but builds with nothing more than a C compiler"
)]
pub fn crypto() -> rustls::crypto::CryptoProvider {
    rustls::crypto::ring::default_provider()
}

pub fn read_ca_files(files: &[PathBuf]) -> Result<Certificates> {
    let mut roots = Vec::new();
    for file in files {
        let option = format!("--ca-file {}", file.display());
        roots.extend(read_ca_file(file).map_err(|fault| fault.about(option))?);
    }
    Ok(roots)
}

fn read_ca_file(file: &Path) -> Result<Certificates> {
    let certificates: Certificates = CertificateDer::pem_file_iter(file)
        .and_then(Iterator::collect)
        .map_err(|error| Fault::unknown(error.to_string()))?;
    if certificates.is_empty() {
        return Err(Fault::unknown("it holds no PEM certificate"));
    }
    Ok(certificates)
}

pub fn system_roots() -> Certificates {
    rustls_native_certs::load_native_certs().certs
}

pub fn to_pem(certificates: &[CertificateDer]) -> String {
    let block = |certificate: &CertificateDer| pem::Pem::new("CERTIFICATE", certificate.to_vec());
    pem::encode_many(&certificates.iter().map(block).collect::<Vec<_>>())
}

pub fn config(trusted: Certificates) -> Result<ClientConfig> {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(trusted.iter().cloned());
    let roots = Arc::new(roots);
    let provider = Arc::new(crypto());

    let builder = ClientConfig::builder_with_provider(provider.clone())
        .with_safe_default_protocol_versions()
        .map_err(|error| Fault::unknown(format!("cannot set up TLS: {error}")))?;
    let usual = WebPkiServerVerifier::builder_with_provider(roots.clone(), provider).build();
    let builder = match usual {
        Ok(usual) => builder
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(Verifier { usual, trusted })),
        // There are no roots. Plain HTTP still works, and every certificate is refused.
        Err(_) => builder.with_root_certificates(roots),
    };
    let mut config = builder.with_no_client_auth();
    config.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
    Ok(config)
}

fn is_authority_used_as_server(error: &Error) -> bool {
    let Error::InvalidCertificate(CertificateError::Other(other)) = error else {
        return false;
    };
    matches!(
        other.0.downcast_ref(),
        Some(webpki::Error::CaUsedAsEndEntity)
    )
}

/// The usual rules, plus one that Docker has: a server may present a trusted certificate itself
/// even though it is marked as an authority, which is what `openssl req -x509` makes.
#[derive(Debug)]
struct Verifier {
    usual: Arc<WebPkiServerVerifier>,
    trusted: Certificates,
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
        let verdict = self
            .usual
            .verify_server_cert(certificate, intermediates, name, ocsp, now);
        let is_authority = verdict.as_ref().is_err_and(is_authority_used_as_server);
        if is_authority && self.trusted.contains(certificate) {
            // The dates are checked before that error can arise; the name is not.
            rustls::client::verify_server_name(&ParsedCertificate::try_from(certificate)?, name)?;
            return Ok(ServerCertVerified::assertion());
        }
        verdict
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
        let good = authority("a", 2999);
        let expired = authority("a", 2001);
        let stranger = authority("a", 2999);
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
        assert!(!accepts(&good, "b"));
        assert!(!accepts(&expired, "a"));
        assert!(!accepts(&stranger, "a"));
    }
}
