/**
 * {@link io.shuffleseal.uniffle.SealedRssShuffleManager} retries Spark's stages safely on stock
 * Apache Uniffle. Users only name it in a setting: this package has no API.
 */
package io.shuffleseal.uniffle;
