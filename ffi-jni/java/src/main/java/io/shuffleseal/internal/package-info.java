/** What shuffle-seal's own packages share. It is not API, and may change in any release. */
package io.shuffleseal.internal;
