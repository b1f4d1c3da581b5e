# An image that holds only /drainit, for `COPY --from`. scripts/image builds it.
FROM scratch
ARG ARCH=x86_64
COPY drainit-${ARCH} /drainit
ENTRYPOINT ["/drainit"]
