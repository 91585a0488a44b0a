# Serves PUBLIC_URL over HTTPS. Caddy gets and renews the certificate, for which ports 80 and 443 must be reachable.
services:
  proxy:
    image: caddy:2
    restart: unless-stopped
    logging:
      options: {max-size: 10m, max-file: "5"}
    ports: ["80:80", "443:443"]
    environment:
      PUBLIC_URL: ${PUBLIC_URL:?set it in .env}
    # Caddy would take a slash after the host for the one path to serve.
    command:
      - sh
      - -c
      - SITE=$$(echo $$PUBLIC_URL | sed 's|/*$$||' | tr A-Z a-z) exec caddy run --config /etc/caddy/Caddyfile
    configs:
      - {source: caddyfile, target: /etc/caddy/Caddyfile}
    volumes: ["certificates:/data"]
    depends_on: [web]

configs:
  caddyfile:
    content: |
      {
        admin off
        # An error's entry would hold the request, with the participant's address and secret link.
        log default {
          exclude http.log.error http.handlers.reverse_proxy http.stdlib
        }
      }
      {$$SITE} {
        encode gzip
        reverse_proxy web:8000 {
          # Answers wait here while the web server restarts.
          lb_try_duration 30s
          # A slow sender keeps the proxy waiting rather than one of the web server's threads.
          request_buffers 1MiB
        }
      }

# On a network without IPv6, Docker relays IPv6 clients itself, and they all seem to have its address.
networks:
  default:
    enable_ipv6: ${ENABLE_IPV6:-true}

volumes:
  certificates:
